// The state of the page, and everything that a user can do to it.
import * as api from "./api";
import { applied, History, joined } from "./history";
import { isOnFilm, placeOf, radiusOf, rounded, statusOf } from "./landmarks";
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
  error: string | null = null;
  onChange = () => {};

  private saved: Film | null = null;
  private queue: { position: number; edit: Edit }[] = [];
  private sending = Promise.resolve();
  private histories = new Map<number, History>();
  private lastNudge = 0;

  /** The open film, with the edits that are still on their way. */
  get film(): Film | null {
    const own = this.queue.filter(({ position }) => position === this.position);
    return this.saved && own.reduce((film, { edit }) => applied(film, edit), this.saved);
  }

  get landmark(): Landmark | undefined {
    return this.film?.landmarks.find(({ name }) => name === this.selected);
  }

  get history(): History {
    const history = this.histories.get(this.position) ?? new History();
    this.histories.set(this.position, history);
    return history;
  }

  get isSaving() {
    return this.queue.length > 0;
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
      this.saved = this.image = this.selected = this.clicks = null;
      window.history.replaceState(null, "", `#${position + 1}`);
      this.onChange();
      await this.sending;
      const [film, image] = await Promise.all([api.getFilm(position), api.getImage(position)]);
      if (this.position === position && !this.saved) [this.saved, this.image] = [film, image];
    });

  refresh = () =>
    this.reporting(async () => {
      const before = this.saved;
      const [films, film] = await Promise.all([api.getFilms(), api.getFilm(this.position)]);
      if (before && this.saved === before && !this.isSaving)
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

  /** Put the selected landmark somewhere. Beyond the film's edge it is unseen. */
  moveTo(x: number, y: number, continues = false) {
    [x, y] = [rounded(x), rounded(y)];
    if (this.film) this.place({ x, y, seen: isOnFilm(this.film, x, y) }, continues);
  }

  nudge(right: number, down: number) {
    if (!this.film || !this.landmark) return;
    const [{ x, y }, step] = [placeOf(this.landmark), NUDGE * radiusOf(this.film)];
    const continues = Date.now() - this.lastNudge < NUDGES_JOIN_WITHIN_MS;
    this.moveTo(x + right * step, y + (down * step) / this.film.aspect, continues);
    this.lastNudge = Date.now();
  }

  toggleSeen() {
    if (!this.landmark) return;
    const { x, y, seen } = placeOf(this.landmark);
    this.place({ x, y, seen: !seen });
  }

  restore() {
    if (this.landmark?.placement) this.place(null);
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
    const position = this.position;
    if (!this.film || this.clicks) return;
    this.error = null;
    this.setReviewed(true);
    await this.sending;
    if (this.error || this.position !== position) return;
    const open = this.films.flatMap((film, at) => (film.reviewed ? [] : [at]));
    const next = open.find((at) => at > position) ?? open[0];
    if (next !== undefined) await this.open(next);
  }

  undo = () => this.film && this.enqueue(this.history.undo());
  redo = () => this.film && this.enqueue(this.history.redo());

  download = (what: "report" | "sheet") =>
    this.reporting(async () => {
      const [position, name] = [this.position, this.films[this.position]?.name ?? "film"];
      await this.sending;
      if (what === "sheet") await api.download("sheet", "study.csv");
      else
        await api.download(`films/${position}/report`, `${name.replace(/\.\w+$/, "")}.report.pdf`);
    });

  dismissError() {
    this.error = null;
    this.onChange();
  }

  private place(after: Placement | null, continues = false) {
    const landmark = this.landmark;
    if (landmark)
      this.change(
        { kind: "landmark", name: landmark.name, before: landmark.placement, after },
        continues,
      );
  }

  private change(edit: Edit, continues = false) {
    this.history.record(edit, continues);
    this.lastNudge = 0;
    this.enqueue(edit);
  }

  private enqueue(edit: Edit | undefined) {
    if (!edit) return;
    // A held key makes edits faster than they are saved. The first in the queue is under way.
    const last = this.queue.slice(1).at(-1);
    const whole = last?.position === this.position ? joined(last.edit, edit) : null;
    if (last && whole) last.edit = whole;
    else if (this.queue.push({ position: this.position, edit }) === 1) this.sending = this.send();
    this.onChange();
  }

  private async send() {
    for (let next = this.queue[0]; next; next = this.queue[0]) {
      const { position, edit } = next;
      let film: Film | null;
      try {
        film = await api.postEdit(position, edit);
        this.queue.shift();
      } catch (error) {
        this.error = `Not saved. ${(error as Error).message}`;
        film = await api.getFilm(position).catch(() => null);
        this.queue = this.queue.filter((other) => other.position !== position);
        this.histories.delete(position);
      }
      const summary = film?.summary;
      this.films = this.films.map((old, at) => (summary && at === position ? summary : old));
      if (film && this.saved && this.position === position) this.saved = film;
      this.onChange();
    }
  }

  private async reporting(job: () => Promise<void>) {
    await job().catch((error: Error) => (this.error = error.message));
    this.onChange();
  }
}
