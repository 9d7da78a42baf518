import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Summary } from "./types";

interface Props {
  films: Summary[];
  position: number;
  troubled: number[];
  onOpen: (position: number) => unknown;
}

export function FilmList({ films, position, troubled, onOpen }: Props) {
  const [search, setSearch] = useState("");
  const list = useRef<HTMLOListElement>(null);
  const done = films.filter((film) => film.reviewed).length;

  useEffect(() => {
    list.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [position, films.length]);

  const rows = useMemo(
    () =>
      films.map(
        (film, at) =>
          film.name.toLowerCase().includes(search.toLowerCase()) && (
            <li key={at}>
              <button aria-current={at === position} onClick={() => onOpen(at)} title={film.name}>
                <span class="name">{film.name}</span>
                {troubled.includes(at) ? (
                  <span class="unseen">not saved</span>
                ) : (
                  <State film={film} />
                )}
              </button>
            </li>
          ),
      ),
    [films, position, troubled.join(), search, onOpen],
  );

  return (
    <nav aria-label="Films, the most doubtful first">
      <p>
        {done} of {films.length} reviewed
      </p>
      <progress value={done} max={films.length} />
      <input
        type="search"
        placeholder="Find a film"
        aria-label="Find a film"
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <ol ref={list}>{rows}</ol>
    </nav>
  );
}

function State({ film }: { film: Summary }) {
  if (film.reviewed) return <span class="corrected">✓ reviewed</span>;
  if (film.unseen) return <span class="unseen">{film.unseen} unseen</span>;
  return film.flagged ? <span class="flagged">{film.flagged} to check</span> : null;
}
