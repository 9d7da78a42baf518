import type { Review } from "./review";
import type { Film, Row } from "./types";

const CHART_SDS = 3;

interface Props {
  review: Review;
  film: Film;
  onChoose: () => void;
}

export function Measurements({ review, film, onChoose }: Props) {
  const analyses = [...new Set(film.rows.map((row) => row.analysis))];
  return (
    <section class="measurements" aria-label="Measurements">
      {film.warnings.map((text) => (
        <p key={text} class="warning">
          {text}
        </p>
      ))}
      {film.awaitsConfirmation && (
        <button onClick={review.confirmShape}>Measure it as it is</button>
      )}
      {film.note && <p class="note">Note: {film.note}</p>}
      {film.analyses.length > 1 && (
        <button class="choose" onClick={onChoose}>
          Choose analyses
        </button>
      )}
      {film.topics.length > 0 && (
        <details open>
          <summary>Summary</summary>
          {film.topics.map(({ topic, sentences }) => (
            <p key={topic}>
              <span class="hint">{topic}:</span>
              {sentences.map(({ text, basis }) => (
                <span key={text} class="sentence">
                  {text} <small class="hint">{basis}</small>
                </span>
              ))}
            </p>
          ))}
        </details>
      )}
      {analyses.map((analysis) => (
        <table key={analysis}>
          <thead>
            <tr>
              <th>{analysis}</th>
              <th class="figure">value</th>
              <th class="norm">norm</th>
              <th class="finding">finding</th>
              <th class="chart">± 3 SD</th>
            </tr>
          </thead>
          <tbody>
            {film.rows
              .filter((row) => row.analysis === analysis)
              .map((row) => (
                <Measurement key={row.name} row={row} review={review} />
              ))}
          </tbody>
        </table>
      ))}
      {film.outlines.length > 0 && (
        <details>
          <summary>Outlines in the tracing and the PDF</summary>
          {film.outlines.map((outline) => (
            <label key={outline.name}>
              <input
                type="checkbox"
                checked={!outline.hidden}
                onChange={() => review.toggleOutline(outline)}
              />
              {outline.name.replaceAll("_", " ")}
            </label>
          ))}
        </details>
      )}
      <p class="hint">Scale: {film.scale}</p>
      <p class="hint">
        {film.rows.some((row) => row.hasNorm) && film.legend} Research software, not a medical
        device.
      </p>
    </section>
  );
}

function Measurement({ row, review }: { row: Row; review: Review }) {
  const isShown = row.name === review.shownRow;
  const notes = [
    row.meaning,
    row.reason,
    row.deviation !== null && `${row.deviation.toFixed(1)} SD from the norm`,
    row.interval && `90 % interval: ${row.interval}`,
    `Source: ${row.source}`,
    row.standIn && `≈ ${row.standIn}`,
  ];
  return (
    <>
      <tr class={row.grade} onClick={() => review.toggleRow(row.name)}>
        <th scope="row">
          <button aria-expanded={isShown}>{row.name}</button>
          {row.standIn && " ≈"}
        </th>
        <td class="value">{row.value}</td>
        <td class="norm">{row.norm}</td>
        <td class="finding">{row.reading}</td>
        <td class="chart">{row.deviation !== null && <Deviation sds={row.deviation} />}</td>
      </tr>
      {isShown && (
        <tr>
          <td colSpan={5} class="details">
            {notes.filter(Boolean).join(" · ")}
          </td>
        </tr>
      )}
    </>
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
