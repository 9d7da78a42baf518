// All films of the review, each with its outbox, and whether the server answers.
import { type Server, Unreachable } from "./api";
import { isOpen, matches, type Query } from "./films";
import { Outbox } from "./outbox";
import type { Film, Overview, Summary } from "./types";

export class Batch {
  /** Null until the server has answered. */
  overview: Overview | null = null;
  query: Query = { search: "", filter: "All films" };
  /** Why the server cannot be reached, for as long as that lasts. */
  offline: string | null = null;

  private outboxes = new Map<string, Outbox>();
  private answers = 0;

  /** `onChange` gets a film if the server has sent one in answer to an edit. */
  constructor(
    private server: Server,
    private onChange: (film: Film | null) => void,
  ) {}

  get films(): Summary[] {
    return this.overview?.films ?? [];
  }

  get listed(): Summary[] {
    return this.films.filter((film) => matches(film, this.query));
  }

  /** The landmarks that the schema only offers, and that no film has yet. */
  get unused(): string[] {
    const isOnNoFilm = (name: string) => this.films.every((it) => it.unplaced.includes(name));
    return this.overview?.optional.filter(isOnNoFilm) ?? [];
  }

  get isFinished() {
    return this.films.length > 0 && !this.films.some(isOpen) && !this.hasUnsavedEdits;
  }

  get hasUnsavedEdits() {
    return [...this.outboxes.values()].some((it) => it.state !== "saved");
  }

  /** The ids of the films on which a save has failed. */
  get troubled(): string[] {
    return [...this.outboxes].flatMap(([id, it]) => (it.problem ? [id] : []));
  }

  find = (id: string | null) => this.films.find((film) => film.id === id);

  outboxOf(id: string): Outbox {
    const outbox =
      this.outboxes.get(id) ?? new Outbox(this.server, id, (film) => this.answered(film));
    this.outboxes.set(id, outbox);
    return outbox;
  }

  /** Resolves once every edit has been sent and answered. */
  settled = () => Promise.all([...this.outboxes.values()].flatMap((it) => it.sending ?? []));

  /** The listed film after a film, or before it, even if the list does not show that one. */
  beside(id: string | null, step: 1 | -1, isWanted: (film: Summary) => boolean = () => true) {
    const ordered = step > 0 ? this.films : [...this.films].reverse();
    const beyond = ordered.slice(ordered.findIndex((film) => film.id === id) + 1);
    return beyond.find((film) => matches(film, this.query) && isWanted(film));
  }

  ask(query: Partial<Query>) {
    this.query = { ...this.query, ...query };
    this.onChange(null);
  }

  /** Take in the films that have come or changed, and send the edits that waited for the server. */
  async poll() {
    const [answers, before] = [this.answers, JSON.stringify([this.overview, this.offline])];
    try {
      const overview = await this.server.getOverview();
      this.offline = null;
      for (const outbox of this.outboxes.values()) if (outbox.waitsForTheServer) outbox.send();
      // An edit that was answered meanwhile may be newer than this list.
      if (answers === this.answers) this.overview = overview;
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      this.offline = error.message;
    }
    if (JSON.stringify([this.overview, this.offline]) !== before) this.onChange(null);
  }

  private answered(film: Film | null) {
    if (film && this.overview) {
      const films = this.films.map((old) => (old.id === film.summary.id ? film.summary : old));
      this.overview = { ...this.overview, films };
      this.answers++;
    }
    this.onChange(film);
  }
}
