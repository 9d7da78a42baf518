// A film, and a server that keeps it in memory.
import { Refusal, type Server, Unreachable } from "../src/api";
import { applied } from "../src/history";
import { type Key, pressKey } from "../src/keys";
import { Review } from "../src/review";
import type { Edit, Film, Landmark, Overview, Summary } from "../src/types";

export function landmark(name: string, x: number, y: number, model = {}): Landmark {
  const sure = { x, y, seen: true, review: false, accepted: false, ellipse: null, origin: "model" };
  return {
    name,
    title: "",
    definition: "",
    isToPlace: false,
    model: { ...sure, ...model },
    placement: null,
  };
}

export const summary = (id: string, fields: Partial<Summary> = {}): Summary => ({
  ...{ id, name: `${id}.png`, patientName: null, patientId: null, date: null },
  ...{ size: [1000, 1000], hasScale: false, reviewed: false, rejected: false },
  ...{ flagged: 0, unseen: 0, corrected: 0, unplaced: [], guesses: [], ...fields },
});

/** S is sure, N is flagged, Go is unseen, and Me lies below the film. */
export const FILM = {
  summary: summary("a"),
  ...{ width: 1000, height: 1000, aspect: 1, spacing: null, calibration: null, note: "" },
  patient: { name: null, id: null, sex: null, age: null, birth_date: null, date: null },
  landmarks: [
    landmark("S", 300, 300),
    landmark("N", 700, 280, { review: true }),
    landmark("Go", 320, 700, { seen: false }),
    landmark("Me", 650, 1020, { seen: false }),
  ],
} as Film;

export const move = (name: string, x: number): Edit => ({
  kind: "landmark",
  name,
  before: null,
  after: { x, y: 0, seen: true },
});

export class FakeServer {
  film = FILM;
  others: Summary[] = [];
  optional: string[] = [];
  saved: Edit[] = [];
  isDown = false;
  /** The kind of edit that another tab has made first. */
  conflictsWith = "";

  getOverview = () =>
    this.answer(
      () => ({ films: [this.film.summary, ...this.others], optional: this.optional }) as Overview,
    );
  getFilm = () => this.answer(() => this.film);
  getImage = () => this.answer(() => null);
  getRuler = () => this.answer(() => null);
  postEdit = (_: string, edit: Edit) =>
    this.answer(() => {
      if (edit.kind === this.conflictsWith) throw new Refusal("Changed meanwhile.", true);
      this.saved.push(edit);
      return (this.film = applied(this.film, edit));
    });

  private answer = <T>(job: () => T) =>
    this.isDown ? Promise.reject(new Unreachable("Stopped.")) : Promise.resolve().then(job);
}

/** A review of `FILM`, and a keyboard that waits until what it did is saved. */
export async function opened(fields: Partial<FakeServer> = {}) {
  const server = Object.assign(new FakeServer(), fields);
  const review = new Review(server as unknown as Server);
  await review.poll();
  const nothing = () => {};
  const viewer = { fit: nothing, zoomBy: nothing };
  async function press(...keys: (string | Partial<Key>)[]) {
    const plain = { key: "", code: "", ctrlKey: false, metaKey: false, shiftKey: false };
    for (const key of keys) {
      const event = { ...plain, repeat: false, ...(typeof key === "string" ? { key } : key) };
      pressKey(event, { review, viewer, toggle: nothing, showKeys: nothing });
      await review.batch.settled();
    }
  }
  return { server, review, press };
}
