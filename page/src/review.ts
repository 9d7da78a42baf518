// The state of the page, and everything that a user can do to it.
import * as api from "./api";
import { isOpen, matching, type Query } from "./films";
import { applied } from "./history";
import { isOnFilm, placeOf, radiusOf, rounded, statusOf } from "./landmarks";
import { Outbox } from "./outbox";
import { CLICKS, type Tool } from "./tools";
import type { Edit, Film, Landmark, Overview, Patient, Placement, Point, Summary } from "./types";

const NUDGE = 1 / 450; // RMS radii: about 0.1 mm
const NUDGES_JOIN_WITHIN_MS = 1000;

export class Review {
  films: Summary[] = [];
  overview: Overview = { folder: "", refusals: [] };
  query: Query = { search: "", filter: "All films" };
  position = 0;
  image: ImageBitmap | null = null;
  selected: string | null = null;
  /** The name of the measurement whose lines are drawn. */
  shownRow: string | null = null;
  tool: Tool | null = null;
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

  /** Whether a click on the film puts the selected landmark there. */
  get isPlacing() {
    return Boolean(this.landmark && !placeOf(this.landmark).seen);
  }

  /** The positions of the films that the list shows. */
  get listed(): number[] {
    return matching(this.films, this.query);
  }

  get isFinished() {
    return this.films.length > 0 && !this.films.some(isOpen) && !this.hasUnsavedEdits;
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
      [this.films, this.overview] = await Promise.all([api.getFilms(), api.getOverview()]);
      const asked = Number(location.hash.slice(1)) - 1;
      const firstOpen = this.films.findIndex(isOpen);
      await this.open(this.films[asked] ? asked : Math.max(firstOpen, 0));
    });

  open = (position: number) =>
    this.reporting(async () => {
      if (!this.films[position]) return;
      this.position = position;
      this.saved = this.image = this.selected = this.tool = this.error = null;
      window.history.replaceState(null, "", `#${position + 1}`);
      this.onChange();
      await this.outbox.sending;
      const [film, image] = await Promise.all([api.getFilm(position), api.getImage(position)]);
      if (this.position === position && !this.saved) [this.saved, this.image] = [film, image];
    });

  /** Open the next or the previous of the films that the list shows. */
  async turn(step: 1 | -1) {
    const beyond = this.listed.filter((at) => step * at > step * this.position);
    const next = beyond.at(step > 0 ? 0 : -1);
    if (next !== undefined) await this.open(next);
  }

  ask(query: Partial<Query>) {
    this.query = { ...this.query, ...query };
    this.onChange();
  }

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

  toggleRow(name: string) {
    this.shownRow = name === this.shownRow ? null : name;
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

  /** Say that a flagged point is right where it lies, or take that back. */
  toggleAccepted() {
    const { film, landmark } = this;
    const status = film && landmark && statusOf(landmark, film);
    if (!landmark || (status !== "flagged" && status !== "accepted")) return;
    const before = landmark.model.accepted;
    this.change({ kind: "accepted", name: landmark.name, before, after: !before });
  }

  /** Take up a tool, or put it down if it is in hand. */
  toggleTool(kind: Tool["kind"] | null) {
    this.tool = kind && kind !== this.tool?.kind && this.film ? { kind, clicks: [] } : null;
    this.shownRow = null;
    this.select(null);
  }

  /** Act on a click on the film that hit no landmark. */
  click([x, y]: Point) {
    const { tool, landmark } = this;
    if (tool) {
      const earlier = tool.clicks.length < CLICKS[tool.kind] ? tool.clicks : [];
      this.setClicks([...earlier, [rounded(x), rounded(y)]]);
    } else if (landmark && this.isPlacing) this.drop(landmark, [x, y]);
    else this.select(null);
  }

  setClicks(clicks: Point[], mm?: number) {
    this.tool = this.tool && { kind: this.tool.kind, clicks, mm };
    this.onChange();
  }

  /** Let the server find two marks of the ruler, which a person then confirms. */
  readRuler = () =>
    this.reporting(async () => {
      const { tool } = this;
      const { start, end, mm } = await api.getRuler(this.position);
      if (this.tool === tool) this.setClicks([start, end], mm);
    });

  /** Calibrate by the two clicks, or for null take the calibration back. */
  calibrate(mm: number | null) {
    const [start, end] = this.tool?.clicks ?? [];
    const after = mm && start && end ? { start, end, mm } : null;
    this.tool = this.error = null;
    if (this.film) this.change({ kind: "calibration", before: this.film.calibration, after });
  }

  /**
   * Save the fields of the patient's form, given the film as it was when the form was opened.
   * Resolves to why they were refused, if they were.
   */
  async describe(opened: Film, patient: Patient, note: string): Promise<string | null> {
    const { outbox } = this;
    const keys = Object.keys(patient) as (keyof Patient)[];
    if (keys.some((key) => patient[key] !== opened.patient[key]))
      this.change({ kind: "patient", before: opened.patient, after: patient });
    await outbox.sending;
    const isRefused = outbox.problem && outbox.state === "saved";
    if (note !== opened.note && !isRefused && outbox === this.outbox)
      this.change({ kind: "note", before: opened.note, after: note });
    await outbox.sending;
    return outbox.state === "saved" ? outbox.problem : null;
  }

  showAnalyses(after: string[]) {
    if (this.film) this.change({ kind: "analyses", before: this.film.shownAnalyses, after });
  }

  showAnalysesOnAllFilms = () =>
    this.reporting(
      async () => void (this.film && (await api.postAnalyses(this.film.shownAnalyses))),
    );

  /** Say that a skull which seems stretched really has this shape, so that it is measured. */
  confirmShape = () => this.change({ kind: "shape", before: false, after: true });

  mark(kind: "reviewed" | "rejected", after: boolean) {
    if (this.film?.summary[kind] === !after) this.change({ kind, before: !after, after });
  }

  /** Mark the film as reviewed or rejected and, once that is saved, go on to the next to do. */
  async finish(kind: "reviewed" | "rejected") {
    const { position, outbox, film } = this;
    if (!film || this.tool?.kind === "calibrate") return;
    outbox.send();
    if (!film.summary.rejected) this.mark(kind, true);
    await outbox.sending;
    if (outbox.problem || this.position !== position) return;
    const open = this.listed.filter((at) => isOpen(this.films[at]!));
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
