import { useEffect, useMemo, useRef } from "preact/hooks";
import { AddFilms } from "./AddFilms";
import { FILTERS, patientOf, type Query } from "./films";
import { named } from "./landmarks";
import type { Review } from "./review";
import type { Summary } from "./types";

const files = (count: number) => `${count} ${count > 1 ? "files" : "file"}`;

export function FilmList({ review, onLeftOut }: { review: Review; onLeftOut: () => void }) {
  const { batch, id } = review;
  const { films, troubled, query, unused } = batch;
  const { refusals = [], passedOver = [], waiting = 0 } = batch.overview ?? {};
  const list = useRef<HTMLOListElement>(null);
  const reviewed = films.filter(FILTERS.Reviewed).length;
  const rejected = films.filter(FILTERS.Rejected).length;

  useEffect(() => {
    list.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [id]);

  const search = batch.overview?.isCephalometric ? "Find a film or patient" : "Find an image";
  const rows = useMemo(
    () =>
      batch.listed.map((film) => (
        <li key={film.id}>
          <button aria-current={film.id === id} onClick={() => void review.open(film.id)}>
            <Entry film={film} unused={unused} isTroubled={troubled.includes(film.id)} />
          </button>
        </li>
      )),
    [films, id, troubled.join(), query],
  );

  const filter = (event: Event) => {
    const choice = event.currentTarget as HTMLSelectElement;
    batch.ask({ filter: choice.value as Query["filter"] });
    choice.blur(); // so that N and P turn the page at once
  };
  return (
    <nav aria-label="Films, those that most need checking first">
      <p>
        {reviewed} of {films.length} reviewed{rejected > 0 && `, ${rejected} rejected`}
      </p>
      <progress value={reviewed + rejected} max={films.length || 1} />
      <input
        type="search"
        placeholder={search}
        aria-label={search}
        onInput={(event) => batch.ask({ search: event.currentTarget.value })}
      />
      <select aria-label="Show" onChange={filter}>
        {Object.keys(FILTERS).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <ol ref={list}>{rows}</ol>
      {!rows.length && films.length > 0 && <p class="hint">No film matches.</p>}
      <div class="foot">
        {waiting > 0 && <p class="hint">Reading {files(waiting)} from the folder…</p>}
        {refusals.length > 0 && (
          <button class="unseen" onClick={onLeftOut}>
            {files(refusals.length)} refused
          </button>
        )}
        {passedOver.length > 0 && (
          <button class="hint" onClick={onLeftOut}>
            {files(passedOver.length)} passed over
          </button>
        )}
        <AddFilms review={review} label="Add films" />
      </div>
    </nav>
  );
}

interface FilmProps {
  film: Summary;
  unused: string[];
}

function Entry({ film, unused, isTroubled }: FilmProps & { isTroubled: boolean }) {
  return (
    <>
      <span class="name">{film.name}</span>
      <small>
        <bdi>{patientOf(film)}</bdi>
        {isTroubled ? <span class="unseen">not saved</span> : <State film={film} unused={unused} />}
      </small>
    </>
  );
}

function State({ film, unused }: FilmProps) {
  const missing = film.unplaced.filter((name) => !unused.includes(name));
  if (film.rejected) return <span class="unseen">✕ rejected</span>;
  if (missing.length && film.reviewed) return <span class="unseen">✓ lacks {named(missing)}</span>;
  if (missing.length) return <span class="proposed">{named(missing)} to place</span>;
  if (film.reviewed && film.guesses.length)
    return <span class="flagged">✓ {named(film.guesses)} to check</span>;
  if (film.reviewed) return <span class="corrected">✓ reviewed</span>;
  if (film.unseen) return <span class="unseen">{film.unseen} unseen</span>;
  return film.flagged ? <span class="flagged">{film.flagged} to check</span> : null;
}
