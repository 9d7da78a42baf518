import type { Film, Row } from "./types";

const CHART_SDS = 3;

export function Measurements({ film, onConfirmShape }: { film: Film; onConfirmShape: () => void }) {
  const analyses = [...new Set(film.rows.map((row) => row.analysis))];
  return (
    <section class="measurements" aria-label="Measurements">
      {film.warnings.map((text) => (
        <p key={text} class="warning">
          {text}
        </p>
      ))}
      {film.seemsStretched && <button onClick={onConfirmShape}>The shape is true</button>}
      {film.spacing && (
        <p class="hint">
          {film.spacing[0].toFixed(4)} mm a pixel, from {film.spacingSource}
        </p>
      )}
      {analyses.map((analysis) => (
        <details key={analysis} open>
          <summary>{analysis}</summary>
          <table>
            <tbody>
              {film.rows
                .filter((row) => row.analysis === analysis)
                .map((row) => (
                  <Measurement key={row.name} row={row} />
                ))}
            </tbody>
          </table>
        </details>
      ))}
      <p class="hint">{film.legend} Research software, not a medical device.</p>
    </section>
  );
}

function Measurement({ row }: { row: Row }) {
  const notes = [
    row.meaning,
    row.reading,
    row.deviation !== null && `${row.deviation.toFixed(1)} SD from the norm`,
    row.interval && `90 % interval: ${row.interval}`,
    `Source: ${row.source}`,
    row.stand_in && `≈ ${row.stand_in}`,
  ];
  const size = Math.abs(row.deviation ?? 0);
  return (
    <tr title={notes.filter(Boolean).join("\n")} class={size > 2 ? "far" : size > 1 ? "off" : ""}>
      <th scope="row">
        {row.name}
        {row.stand_in && " ≈"}
      </th>
      <td class="value">{row.value}</td>
      <td class="norm">{row.norm}</td>
      <td class="chart">
        {row.deviation === null ? row.reading.split(":")[0] : <Deviation sds={row.deviation} />}
      </td>
    </tr>
  );
}

function Deviation({ sds }: { sds: number }) {
  const shown = Math.min(Math.max(sds, -CHART_SDS), CHART_SDS);
  return (
    <svg viewBox="-3.5 -0.6 7 1.2" role="img" aria-label={`${sds.toFixed(1)} SD`}>
      <rect x={-3} y={-0.08} width={6} height={0.16} />
      <rect x={-1} y={-0.35} width={2} height={0.7} rx={0.15} />
      <circle cx={shown} r={0.36} />
    </svg>
  );
}
