// Which films the list shows, and which of them are still to do.
import type { Summary } from "./types";

export const isOpen = (film: Summary) => !film.reviewed && !film.rejected;

export const FILTERS = {
  "All films": () => true,
  "To review": isOpen,
  "With unseen points": (film: Summary) => film.unseen > 0,
  Corrected: (film: Summary) => film.corrected > 0,
  Reviewed: (film: Summary) => film.reviewed && !film.rejected,
  Rejected: (film: Summary) => film.rejected,
};

export interface Query {
  search: string;
  filter: keyof typeof FILTERS;
}

/** The positions of the films that match, by their own name or their patient's. */
export function matching(films: Summary[], { search, filter }: Query): number[] {
  const isFound = (film: Summary) =>
    `${film.name} ${film.patient ?? ""}`.toLowerCase().includes(search.trim().toLowerCase());
  return films.flatMap((film, at) => (isFound(film) && FILTERS[filter](film) ? [at] : []));
}
