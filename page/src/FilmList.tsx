import { useEffect, useMemo, useRef } from "preact/hooks";
import { FILTERS, isOpen, type Query } from "./films";
import type { Review } from "./review";
import type { Summary } from "./types";

export function FilmList({ review, onRefusals }: { review: Review; onRefusals: () => void }) {
  const { films, position, troubled, query } = review;
  const list = useRef<HTMLOListElement>(null);
  const done = films.filter((film) => !isOpen(film)).length;
  const refused = review.overview.refusals.length;

  useEffect(() => {
    list.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [position, films.length]);

  const rows = useMemo(
    () =>
      review.listed.map((at) => (
        <li key={at}>
          <button aria-current={at === position} onClick={() => void review.open(at)}>
            <Entry film={films[at]!} isTroubled={troubled.includes(at)} />
          </button>
        </li>
      )),
    [films, position, troubled.join(), query],
  );

  const filter = (event: Event) => {
    const choice = event.currentTarget as HTMLSelectElement;
    review.ask({ filter: choice.value as Query["filter"] });
    choice.blur(); // so that N and P turn the page at once
  };
  return (
    <nav aria-label="Films, the most doubtful first">
      <p>
        {done} of {films.length} reviewed
      </p>
      <progress value={done} max={films.length} />
      <input
        type="search"
        placeholder="Find a film or patient"
        aria-label="Find a film or patient"
        onInput={(event) => review.ask({ search: event.currentTarget.value })}
      />
      <select aria-label="Show" onChange={filter}>
        {Object.keys(FILTERS).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <ol ref={list}>{rows}</ol>
      {!rows.length && films.length > 0 && <p class="hint">No film matches.</p>}
      {refused > 0 && (
        <button class="refusals unseen" onClick={onRefusals}>
          {refused} refused {refused > 1 ? "files" : "file"}
        </button>
      )}
    </nav>
  );
}

function Entry({ film, isTroubled }: { film: Summary; isTroubled: boolean }) {
  return (
    <>
      <span class="name">{film.name}</span>
      <small>
        <bdi>{film.patient}</bdi>
        {isTroubled ? <span class="unseen">not saved</span> : <State film={film} />}
      </small>
    </>
  );
}

function State({ film }: { film: Summary }) {
  if (film.rejected) return <span class="unseen">✕ rejected</span>;
  if (film.reviewed) return <span class="corrected">✓ reviewed</span>;
  if (film.unseen) return <span class="unseen">{film.unseen} unseen</span>;
  return film.flagged ? <span class="flagged">{film.flagged} to check</span> : null;
}
