// The state of the page, and everything that a user can do to it.
import * as api from "./api";
import { applied } from "./history";
import { isOnFilm, placeOf, radiusOf, rounded, statusOf } from "./landmarks";
import { Outbox } from "./outbox";
import type { Edit, Film, Landmark, Placement, Point, Summary } from "./types";

const NUDGE = 1 / 450; // RMS radii: about 0.1 mm
const NUDGES_JOIN_WITHIN_MS = 1000;

export class Review {
  films: Summary[] = [];
  position = 0;
  image: ImageBitmap | null = null;
  selected: string | null = null;
  /** The clicks so far while a film is calibrated, and otherwise null. */
  clicks: Point[] | null = null;
  /** What failed, other than saving. */
  error: string | null = null;
  onChange = () => {};

  private saved: Film | null = null;
  private outboxes = new Map<number, Outbox>();
  private lastNudge = 0;

  /** The open film, with the edits that are still on their way. */
  get film(): Film | null {
    return this.saved && this.outbox.edits.reduce(applied, this.saved);
  }

  get landmark(): Landmark | undefined {
    return this.film?.landmarks.find(({ name }) => name === this.selected);
  }

  get outbox(): Outbox {
    const position = this.position;
    const outbox =
      this.outboxes.get(position) ?? new Outbox(position, (film) => this.answered(position, film));
    this.outboxes.set(position, outbox);
    return outbox;
  }

  get hasUnsavedEdits() {
    return [...this.outboxes.values()].some((it) => it.state !== "saved");
  }

  /** The positions of the films on which a save has failed. */
  get troubled(): number[] {
    return [...this.outboxes].flatMap(([position, it]) => (it.problem ? [position] : []));
  }

  start = () =>
    this.reporting(async () => {
      this.films = await api.getFilms();
      const asked = Number(location.hash.slice(1)) - 1;
      const firstOpen = this.films.findIndex((film) => !film.reviewed);
      await this.open(this.films[asked] ? asked : Math.max(firstOpen, 0));
    });

  open = (position: number) =>
    this.reporting(async () => {
      if (!this.films[position]) return;
      this.position = position;
      this.saved = this.image = this.selected = this.clicks = this.error = null;
      window.history.replaceState(null, "", `#${position + 1}`);
      this.onChange();
      await this.outbox.sending;
      const [film, image] = await Promise.all([api.getFilm(position), api.getImage(position)]);
      if (this.position === position && !this.saved) [this.saved, this.image] = [film, image];
    });

  refresh = () =>
    this.reporting(async () => {
      const before = this.saved;
      const [films, film] = await Promise.all([api.getFilms(), api.getFilm(this.position)]);
      if (before && this.saved === before && !this.hasUnsavedEdits)
        [this.films, this.saved] = [films, film];
    });

  select(name: string | null) {
    this.selected = name;
    this.onChange();
  }

  /** Select the next or the previous landmark, or with `doubtful` the next that needs a look. */
  selectNext(step: 1 | -1, doubtful = false) {
    const film = this.film;
    if (!film) return;
    const ordered = step > 0 ? film.landmarks : [...film.landmarks].reverse();
    const start = ordered.findIndex(({ name }) => name === this.selected) + 1;
    const next = [...ordered.slice(start), ...ordered.slice(0, start)].find(
      (landmark) => !doubtful || ["flagged", "unseen"].includes(statusOf(landmark, film)),
    );
    if (next) this.select(next.name);
  }

  /**
   * Put a landmark somewhere; beyond the film's edge it is unseen. It is given as it was when the
   * drag began, so that the server notices what another tab has done to it since.
   */
  drop(landmark: Landmark, [x, y]: Point) {
    [x, y] = [rounded(x), rounded(y)];
    if (this.film) this.place(landmark, { x, y, seen: isOnFilm(this.film, x, y) });
  }

  nudge(right: number, down: number) {
    const { film, landmark } = this;
    if (!film || !landmark) return;
    const [from, step] = [placeOf(landmark), NUDGE * radiusOf(film)];
    const [x, y] = [rounded(from.x + right * step), rounded(from.y + (down * step) / film.aspect)];
    const continues = Date.now() - this.lastNudge < NUDGES_JOIN_WITHIN_MS;
    this.place(landmark, { x, y, seen: from.seen && isOnFilm(film, x, y) }, continues);
    this.lastNudge = Date.now();
  }

  toggleSeen() {
    if (!this.landmark) return;
    const [{ x, y, seen }, model] = [placeOf(this.landmark), this.landmark.model];
    const isAsPredicted = x === model.x && y === model.y && seen !== model.seen;
    this.place(this.landmark, isAsPredicted ? null : { x, y, seen: !seen });
  }

  restore() {
    if (this.landmark?.placement) this.place(this.landmark, null);
  }

  setCalibrating(isOn: boolean) {
    this.clicks = isOn && this.film ? [] : null;
    this.select(null);
  }

  click([x, y]: Point) {
    if (!this.clicks) return;
    this.clicks = [...(this.clicks.length < 2 ? this.clicks : []), [rounded(x), rounded(y)]];
    this.onChange();
  }

  /** Calibrate by the two clicks, or for null take the calibration back. */
  calibrate(mm: number | null) {
    const [start, end] = this.clicks ?? [];
    const after = mm && start && end ? { start, end, mm } : null;
    this.clicks = null;
    if (this.film) this.change({ kind: "calibration", before: this.film.calibration, after });
  }

  /** Say that a skull which seems stretched really has this shape, so that it is measured. */
  confirmShape = () => this.change({ kind: "shape", before: false, after: true });

  setReviewed(after: boolean) {
    if (this.film?.summary.reviewed === !after)
      this.change({ kind: "reviewed", before: !after, after });
  }

  /** Mark the film as reviewed and, once that is saved, go on to the next that is not. */
  async accept() {
    const { position, outbox } = this;
    if (!this.film || this.clicks) return;
    outbox.send();
    this.setReviewed(true);
    await outbox.sending;
    if (outbox.problem || this.position !== position) return;
    const open = this.films.flatMap((film, at) => (film.reviewed ? [] : [at]));
    const next = open.find((at) => at > position) ?? open[0];
    if (next !== undefined) await this.open(next);
  }

  undo = () => this.film && this.enqueue(this.outbox.history.undo());
  redo = () => this.film && this.enqueue(this.outbox.history.redo());

  download = (what: "report" | "sheet") =>
    this.reporting(async () => {
      const [position, name] = [this.position, this.films[this.position]?.name ?? "film"];
      await Promise.all([...this.outboxes.values()].flatMap((it) => it.sending ?? []));
      if (this.hasUnsavedEdits) throw Error("The file would lack the changes that are not saved.");
      if (what === "sheet") await api.download("sheet", "study.csv");
      else
        await api.download(`films/${position}/report`, `${name.replace(/\.\w+$/, "")}.report.pdf`);
    });

  dismissError() {
    this.error = null;
    if (this.outbox.state === "saved") this.outbox.problem = null;
    this.onChange();
  }

  saveAgain() {
    this.outbox.send();
    this.onChange();
  }

  private place({ name, placement }: Landmark, after: Placement | null, continues = false) {
    this.change({ kind: "landmark", name, before: placement, after }, continues);
  }

  private change(edit: Edit, continues = false) {
    this.outbox.history.record(edit, continues);
    this.lastNudge = 0;
    this.enqueue(edit);
  }

  private enqueue(edit: Edit | undefined) {
    if (edit) this.outbox.add(edit);
    this.onChange();
  }

  private answered(position: number, film: Film | null) {
    if (film) this.films = this.films.map((old, at) => (at === position ? film.summary : old));
    if (film && this.saved && this.position === position) this.saved = film;
    this.onChange();
  }

  private async reporting(job: () => Promise<void>) {
    await job().catch((error: Error) => (this.error = error.message));
    this.onChange();
  }
}
