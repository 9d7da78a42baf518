// The open film, and everything that a user can do to it.
import { type Server, Unreachable } from "./api";
import { Batch } from "./batch";
import { alikeTo, isOpen } from "./films";
import { applied } from "./history";
import {
  isGuess,
  isOnFilm,
  isUnplaced,
  isWaiting,
  placeOf,
  radiusOf,
  rounded,
  statusOf,
} from "./landmarks";
import type { Outbox } from "./outbox";
import { IDLE, type Input, next, selectedIn, takesClicks } from "./tools";
import type { Edit, Film, Landmark, Outline, Patient, Placement, Point, Ruler } from "./types";

const DOUBTFUL = ["flagged", "unseen", "proposed", "waiting"];
const NUDGE = 1 / 450; // RMS radii: about 0.1 mm
const NUDGES_JOIN_WITHIN_MS = 1000;

export class Review {
  readonly batch: Batch;
  /** The open film's, or "" while there is none. */
  id = "";
  image: ImageBitmap | null = null;
  tool = IDLE;
  /** The name of the measurement whose lines are drawn. */
  shownRow: string | null = null;
  /** What was read on the ruler of a film without a scale, for a person to confirm. */
  offeredRuler: Ruler | null = null;
  /** What failed, other than saving and reaching the server. */
  error: string | null = null;
  /** Whether the film was kept open, once, as it has `unfinished` landmarks. */
  isHeldBack = false;
  /** What the user is waiting for. */
  work: string[] = [];
  onChange = () => {};

  private saved: Film | null = null;
  private lastNudge = 0;
  /** The round of learning that the open film's proposals come from. */
  private round: number | undefined;

  constructor(private server: Server) {
    this.batch = new Batch(server, (film) => {
      if (this.saved && film?.summary.id === this.id) this.saved = film;
      this.onChange();
    });
  }

  /** The open film, with the edits that are still on their way. */
  get film(): Film | null {
    return this.saved && this.outbox.edits.reduce(applied, this.saved);
  }

  get landmark(): Landmark | undefined {
    return this.film?.landmarks.find(({ name }) => name === selectedIn(this.tool));
  }

  /** The landmarks in use that still need a person, before they are labels of this film. */
  get unfinished(): Landmark[] {
    const { unused } = this.batch;
    const isDue = (it: Landmark) => isGuess(it) || (isUnplaced(it) && !unused.includes(it.name));
    return this.film?.landmarks.filter(isDue) ?? [];
  }

  /** Those of them that have a position, which "Accept all" takes. */
  get acceptable(): Landmark[] {
    return this.unfinished.filter((it) => !isWaiting(it));
  }

  /** Whether the film will get its first proposals from the learning that is under way. */
  get awaitsFirstProposals() {
    const learning = this.batch.overview?.learning;
    const own = this.film?.landmarks.filter((it) => it.isToPlace) ?? [];
    return own.every(isWaiting) && !!learning?.isBusy && learning.films === 0;
  }

  get outbox(): Outbox {
    return this.batch.outboxOf(this.id);
  }

  /** Follow the server. While no film is open, open the `wanted` one, or the first to do. */
  poll = (wanted = "") =>
    this.reporting(async () => {
      const { batch } = this;
      const wasOffline = batch.offline;
      await batch.poll();
      if (batch.offline) return;
      if (wasOffline) this.error = null;
      const first = batch.find(wanted) ?? batch.films.find(isOpen) ?? batch.films[0];
      if (!batch.find(this.id)) await this.open(first?.id ?? "");
      else if (wasOffline) await (this.saved ? this.refresh() : this.open(this.id));
      else if (this.awaitsProposals) await this.takeProposals();
    });

  /** Whether the server has learned more, and nobody has begun to place the film's landmarks. */
  private get awaitsProposals() {
    const own = this.film?.landmarks.filter((it) => it.isToPlace) ?? [];
    const isNews = this.round !== this.batch.overview?.learning?.round;
    return isNews && own.length > 0 && own.every(isUnplaced) && this.tool.kind !== "drag";
  }

  private async takeProposals() {
    this.round = this.batch.overview?.learning?.round;
    await this.refresh();
    if (this.tool.kind === "place") this.selectWaiting();
  }

  open = (id: string) =>
    this.reporting(async () => {
      if (!id && !this.id) return;
      [this.id, this.tool, this.isHeldBack] = [id, IDLE, false];
      this.saved = this.image = this.offeredRuler = this.error = null;
      this.onChange();
      if (!id) return;
      await this.outbox.sending;
      this.round = this.batch.overview?.learning?.round;
      const [film, image] = await Promise.all([this.server.getFilm(id), this.server.getImage(id)]);
      if (this.id !== id || this.saved) return;
      [this.saved, this.image] = [film, image];
      if (isOpen(film.summary) && film.landmarks.some(isWaiting)) this.selectWaiting();
      this.onChange();
      if (!film.summary.hasScale && isOpen(film.summary)) void this.offerRuler(id);
    });

  /** Open the next or the previous of the films that the list shows. */
  async turn(step: 1 | -1) {
    const film = this.batch.beside(this.id, step);
    if (film) await this.open(film.id);
  }

  /** Take in what another tab has done to the open film. */
  refresh = () =>
    this.reporting(async () => {
      const before = this.saved;
      const film = before && (await this.server.getFilm(this.id));
      if (this.saved !== before || this.outbox.state !== "saved") return;
      this.saved = film;
      this.onChange();
    });

  /** Send films to the server one by one, and open the first that it takes. */
  async add(files: File[]) {
    const [added, refusals]: [string[], string[]] = [[], []];
    for (const [at, file] of files.entries()) {
      const sending = () => this.server.postFilm(file);
      await this.working(`Adding film ${at + 1} of ${files.length}…`, sending).then(
        ({ id }) => added.push(id),
        (error: Error) => refusals.push(error.message),
      );
      await this.poll();
    }
    // Someone who has gone on to work meanwhile stays on their film.
    if (added[0] && this.tool === IDLE && added[0] !== this.id) await this.open(added[0]);
    this.error = [...new Set(refusals)].join("\n") || null;
    this.onChange();
  }

  /** Give an input to the open tool. */
  use(input: Input) {
    if (!this.film) return;
    const { tool, drop } = next(this.tool, input, this.film);
    this.tool = tool;
    this.lastNudge = 0;
    if (input.type === "toggle") this.shownRow = null;
    if (drop) this.drop(drop.landmark, drop.at);
    if (drop && isWaiting(drop.landmark)) this.selectWaiting();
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
    const start = ordered.findIndex(({ name }) => name === selectedIn(this.tool)) + 1;
    const found = [...ordered.slice(start), ...ordered.slice(0, start)].find(
      (landmark) => !doubtful || DOUBTFUL.includes(statusOf(landmark, film)),
    );
    this.use({ type: "select", name: found?.name ?? null });
  }

  nudge(right: number, down: number) {
    const { film, landmark } = this;
    if (!film || !landmark || isWaiting(landmark)) return;
    const [from, step] = [placeOf(landmark), NUDGE * radiusOf(film)];
    const [x, y] = [rounded(from.x + right * step), rounded(from.y + (down * step) / film.aspect)];
    const continues = Date.now() - this.lastNudge < NUDGES_JOIN_WITHIN_MS;
    this.place(landmark, { x, y, seen: from.seen && isOnFilm(film, x, y) }, continues);
    this.lastNudge = Date.now();
  }

  toggleSeen() {
    const { film, landmark } = this;
    if (!film || !landmark) return;
    const [{ x, y, seen }, { name, model }] = [placeOf(landmark), landmark];
    if (isUnplaced(landmark)) {
      this.place(landmark, { x, y, seen: false });
      return this.selectWaiting();
    }
    // An unseen point that nobody has put anywhere goes back to being a proposal, or to waiting.
    if (landmark.isToPlace && !seen && x === model.x && y === model.y) return this.restore();
    if (!seen && !isOnFilm(film, x, y)) {
      this.error = `${name} lies off the film. If you can see it, click where it belongs.`;
      return this.use({ type: "select", name });
    }
    // Whoever has just said that it is unseen does not mean the next click to place it.
    this.tool = { kind: "select", name };
    const isAsPredicted =
      !landmark.isToPlace && x === model.x && y === model.y && seen !== model.seen;
    this.place(landmark, isAsPredicted ? null : { x, y, seen: !seen });
  }

  restore() {
    const { landmark } = this;
    if (landmark?.placement) this.place(landmark, null);
    if (landmark?.isToPlace) this.use({ type: "select", name: landmark.name });
  }

  /** Say that a flagged or proposed point is right where it lies, or take that back. */
  accept(after: boolean) {
    const { film, landmark } = this;
    const from = after ? ["flagged", "proposed"] : ["accepted"];
    if (film && landmark && from.includes(statusOf(landmark, film)))
      this.setAccepted(landmark, after);
  }

  /** Accept the proposed and learned points that are in use, as one step to undo. */
  acceptAll() {
    for (const [at, it] of this.acceptable.entries()) this.setAccepted(it, true, at > 0);
  }

  addLandmark = (name: string) =>
    this.reporting(async () => {
      await this.batch.settled();
      await this.server.postLandmark(name);
      await Promise.all([this.refresh(), this.batch.poll()]);
      this.use({
        type: "select",
        name: this.film?.landmarks.filter(isUnplaced).at(-1)?.name ?? null,
      });
    });

  addMeasurement = (name: string, landmarks: string[]) =>
    this.reporting(async () => {
      await this.batch.settled();
      await this.working("Measuring every film…", () =>
        this.server.postMeasurement({ name, landmarks }),
      );
      this.tool = IDLE;
      await this.refresh();
    });

  /** Let the server find two marks of the ruler, which a person then confirms. */
  readRuler = () =>
    this.reporting(async () => {
      const { tool, id } = this;
      const ruler = await this.working("Reading the ruler…", () => this.server.getRuler(id));
      if (this.tool !== tool) return;
      if (!ruler) throw Error("No ruler could be read on this film. Click two of its marks.");
      this.use({ type: "ruler", ruler });
    });

  /** Calibrate by the two clicks, or for null take the calibration back. */
  calibrate(mm: number | null) {
    const [start, end] = takesClicks(this.tool) ? this.tool.clicks : [];
    const after = mm && start && end ? { start, end, mm } : null;
    [this.tool, this.offeredRuler] = [IDLE, null];
    if (this.film) this.change({ kind: "calibration", before: this.film.calibration, after });
  }

  /** Give the calibration to the films of the same size. Each can undo it for itself. */
  shareCalibration() {
    const { film, batch } = this;
    if (!film?.calibration) return;
    const edit: Edit = { kind: "calibration", before: null, after: film.calibration };
    const outboxes = alikeTo(film.summary, batch.films).map(({ id }) => batch.outboxOf(id));
    for (const outbox of outboxes) {
      outbox.history.record(edit);
      outbox.add(edit);
    }
    void this.working(`Calibrating ${outboxes.length} films…`, batch.settled);
  }

  /**
   * Save the fields of the patient's form, given the film as the form showed it.
   * Resolves to why they were refused, if they were.
   */
  async describe(shown: Film, patient: Patient, note: string): Promise<string | null> {
    const { outbox } = this;
    const keys = Object.keys(patient) as (keyof Patient)[];
    // Saving settles a conflict with the patients table, even if nothing was changed.
    const isNews = !!shown.patientConflict || keys.some((it) => patient[it] !== shown.patient[it]);
    if (isNews) this.change({ kind: "patient", before: shown.patient, after: patient });
    await outbox.sending;
    const isRefused = outbox.problem && outbox.state === "saved";
    if (note !== shown.note && !isRefused && outbox === this.outbox)
      this.change({ kind: "note", before: shown.note, after: note }, isNews);
    await outbox.sending;
    return outbox.state === "saved" ? outbox.problem : null;
  }

  showAnalyses(after: string[]) {
    const before = this.film?.shownAnalyses;
    if (before && before.join() !== after.join()) this.change({ kind: "analyses", before, after });
  }

  showAnalysesOnAllFilms = (names: string[]) =>
    this.reporting(async () => {
      this.showAnalyses(names);
      await this.working("Choosing the analyses…", () => this.server.postAnalyses(names));
    });

  /** Say that an image which seems stretched or foreign can be measured. */
  confirmShape = () => this.change({ kind: "shape", before: false, after: true });

  toggleOutline({ name, hidden }: Outline) {
    this.change({ kind: "outline", name, before: hidden, after: !hidden });
  }

  mark(kind: "reviewed" | "rejected", after: boolean) {
    if (this.film?.summary[kind] === !after) this.change({ kind, before: !after, after });
  }

  /** Mark the film as reviewed or rejected and, once that is saved, go on to the next to do. */
  async finish(kind: "reviewed" | "rejected") {
    const { id, outbox, film, batch } = this;
    if (!film) return;
    outbox.send();
    const [first] = kind === "reviewed" && isOpen(film.summary) ? this.unfinished : [];
    if (first && !this.isHeldBack) {
      this.isHeldBack = true;
      return this.use({ type: "select", name: first.name });
    }
    if (!film.summary.rejected) this.mark(kind, true);
    await outbox.sending;
    // The next film must know that the server has begun to learn from this one.
    if (batch.overview?.learning) await batch.poll();
    if (outbox.problem || this.id !== id) return;
    const open = batch.beside(id, 1, isOpen) ?? batch.listed.find(isOpen);
    if (open) await this.open(open.id);
  }

  undo = () => this.film && this.enqueue(this.outbox.history.undo());
  redo = () => this.film && this.enqueue(this.outbox.history.redo());

  download = (address: string, name: string) =>
    this.reporting(() =>
      this.working(`Writing ${name}…`, async () => {
        await this.batch.settled();
        if (this.batch.hasUnsavedEdits)
          throw Error("The file would lack the changes that are not saved.");
        await this.server.download(address, name);
      }),
    );

  dismissError() {
    this.error = null;
    if (this.outbox.state === "saved") this.outbox.problem = null;
    this.onChange();
  }

  saveAgain() {
    this.outbox.send();
    this.onChange();
  }

  /**
   * Put a landmark somewhere; beyond the film's edge it is unseen. It is given as it was when the
   * drag began, so that the server notices what another tab has done to it since.
   */
  private drop(landmark: Landmark, [x, y]: Point) {
    [x, y] = [rounded(x), rounded(y)];
    if (this.film) this.place(landmark, { x, y, seen: isOnFilm(this.film, x, y) });
  }

  private setAccepted(landmark: Landmark, after: boolean, continues = false) {
    const { name, model, isToPlace } = landmark;
    const proposal = { x: model.x, y: model.y, seen: true };
    if (isToPlace) this.place(landmark, after ? proposal : null, continues);
    else this.change({ kind: "accepted", name, before: !after, after }, continues);
  }

  private selectWaiting() {
    this.use({ type: "select", name: this.film?.landmarks.find(isWaiting)?.name ?? null });
  }

  private place({ name, placement }: Landmark, after: Placement | null, continues = false) {
    this.change({ kind: "landmark", name, before: placement, after }, continues);
  }

  private change(edit: Edit, continues = false) {
    this.outbox.history.record(edit, continues);
    this.enqueue([edit]);
  }

  private enqueue(edits: Edit[]) {
    for (const edit of edits) this.outbox.add(edit);
    [this.lastNudge, this.error] = [0, null];
    // Undo or Backspace may have made the landmark seen.
    if (this.tool.kind === "place") this.use({ type: "select", name: this.tool.name });
    this.onChange();
  }

  private async offerRuler(id: string) {
    const ruler = await this.server.getRuler(id).catch(() => null);
    if (this.id === id && !this.film?.calibration) this.offeredRuler = ruler;
    this.onChange();
  }

  private async working<T>(sign: string, job: () => Promise<T>): Promise<T> {
    this.work.push(sign);
    this.onChange();
    return job().finally(() => {
      this.work.splice(this.work.indexOf(sign), 1);
      this.onChange();
    });
  }

  private async reporting(job: () => Promise<void>) {
    await job().catch((error: Error) => {
      if (error instanceof Unreachable) this.batch.offline = error.message;
      else this.error = error.message;
      this.onChange();
    });
  }
}
