// The film on a canvas. It zooms and pans, and passes all else that the pointer does to the tool.
import Konva from "konva/lib/Core";
import { Image } from "konva/lib/shapes/Image";
import { markSize, type Scene, shapesOf } from "./drawing";
import { hasShape, isWaiting, placeOf, positioned, radiusOf } from "./landmarks";
import { canPick, type Input, selectedIn, takesClicks, type Tool } from "./tools";
import type { Point } from "./types";

const PICK_WITHIN = 14; // screen pixels
const SLIP = 4; // how far a hand may move in a click
const DOUBLE_CLICK_MS = 500;
const PREVIEW_SIDE = 1800; // a larger film is drawn from a smaller copy until it is zoomed in

interface Gesture {
  start: Point;
  /** Where the landmark or the view was at the start. */
  origin: Point;
  holdsALandmark: boolean;
  hasMoved: boolean;
}

export class Viewer {
  /** Is called with the point under the pointer, for the magnifier. */
  onAim: (point: Point | null) => void = () => {};

  private stage;
  private filmLayer = new Konva.Layer({ listening: false });
  private marks = new Konva.Layer({ listening: false });
  private picture = new Image({ image: undefined, x: -0.5, y: -0.5 });
  private image: ImageBitmap | null = null;
  private preview: ImageBitmap | null = null;
  private scene: Scene | null = null;
  private gesture: Gesture | null = null;
  private lastClick = { at: [0, 0] as Point, time: -Infinity };

  constructor(
    private element: HTMLDivElement,
    private tools: { tool: Tool; use: (input: Input) => void },
  ) {
    this.stage = new Konva.Stage({ container: element, listening: false });
    this.stage.add(this.filmLayer.add(this.picture), this.marks);
    new ResizeObserver(() => this.resize()).observe(element);
    element.addEventListener("pointerdown", (event) => this.press(event));
    element.addEventListener("pointermove", (event) => this.move(event));
    element.addEventListener("pointerup", (event) => this.release(event));
    element.addEventListener("pointercancel", () => this.cancel());
    element.addEventListener("pointerleave", () => this.onAim(null));
    element.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
  }

  show(image: ImageBitmap | null, scene: Scene | null, filter: string, hasMarks: boolean) {
    const isAnotherLandmark = scene && selectedIn(scene.tool) !== this.selected;
    this.scene = scene;
    this.filmLayer.getNativeCanvasElement().style.filter = filter;
    this.marks.visible(hasMarks);
    if (image !== this.image) this.load(image);
    else if (isAnotherLandmark) this.reveal();
    this.drawMarks();
  }

  private get selected() {
    return this.scene && selectedIn(this.scene.tool);
  }

  /** Frame the landmarks and the ruler, with a margin. */
  fit() {
    const [width, height] = [this.element.clientWidth, this.element.clientHeight];
    this.stage.size({ width, height });
    const film = this.scene?.film;
    if (!film) return;
    if (!hasShape(film)) return this.fitWholeFilm();
    const margin = 0.55 * radiusOf(film);
    const points = positioned(film).map(placeOf);
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
    this.frame(
      [Math.min(...xs) - margin, Math.min(...ys) - margin],
      [Math.max(...xs) + margin, Math.max(...ys) + margin],
    );
  }

  fitWholeFilm() {
    if (this.scene) this.frame([0, 0], [this.scene.film.width, this.scene.film.height]);
  }

  zoomBy(factor: number, at: Point = [this.stage.width() / 2, this.stage.height() / 2]) {
    if (!this.scene) return;
    const least = this.stage.height() / (3 * this.scene.film.height);
    const most = 4000 / radiusOf(this.scene.film);
    this.look(this.toFilm(at), Math.min(Math.max(this.stage.scaleX() * factor, least), most), at);
  }

  /** Keep the zoom and the top edge, so that a notice below moves nothing under the pointer. */
  private resize() {
    const top = this.toFilm([this.stage.width() / 2, 0]);
    this.stage.size({ width: this.element.clientWidth, height: this.element.clientHeight });
    this.look(top, this.stage.scaleX(), [this.stage.width() / 2, 0]);
  }

  private frame([left, top]: Point, [right, bottom]: Point) {
    const height = (bottom - top) * (this.scene?.film.aspect ?? 1);
    const zoom = Math.min(this.stage.width() / (right - left), this.stage.height() / height);
    this.look([(left + right) / 2, (top + bottom) / 2], zoom);
  }

  private load(image: ImageBitmap | null) {
    for (const old of [this.image, this.preview]) old?.close();
    [this.image, this.preview] = [image, null];
    this.gesture = null;
    this.picture
      .image(image ?? undefined)
      .size({ width: image?.width ?? 0, height: image?.height ?? 0 });
    this.fit();
    const shrink = image ? PREVIEW_SIDE / Math.max(image.width, image.height) : 1;
    if (!image || shrink > 0.7) return;
    const resizeWidth = Math.round(image.width * shrink);
    void createImageBitmap(image, { resizeWidth, resizeQuality: "high" }).then((preview) => {
      if (this.image === image) this.preview = preview;
      this.zoomBy(1);
    });
  }

  /** Show a point of the film at a place on the screen, by default its middle. */
  private look([x, y]: Point, zoom: number, at?: Point) {
    const [left, top] = at ?? [this.stage.width() / 2, this.stage.height() / 2];
    const scale = { x: zoom, y: zoom * (this.scene?.film.aspect ?? 1) };
    this.stage.scale(scale).position({ x: left - x * scale.x, y: top - y * scale.y });
    const shown = zoom * devicePixelRatio * (this.image?.width ?? 0);
    this.picture.image(
      (this.preview && shown <= this.preview.width ? this.preview : this.image) ?? undefined,
    );
    this.element.dataset.view = JSON.stringify(this.stage.getTransform().getMatrix());
    this.drawMarks();
  }

  private reveal() {
    const landmark = this.scene?.film.landmarks.find(({ name }) => name === this.selected);
    if (!landmark || isWaiting(landmark) || this.gesture) return;
    const { x, y } = placeOf(landmark);
    const onScreen = this.stage.getTransform().point({ x, y });
    const room = [
      onScreen.x,
      onScreen.y,
      this.stage.width() - onScreen.x,
      this.stage.height() - onScreen.y,
    ];
    if (Math.min(...room) < 2 * PICK_WITHIN) this.look([x, y], this.stage.scaleX());
  }

  private drawMarks() {
    this.marks.destroyChildren();
    if (this.scene) this.marks.add(...shapesOf(this.scene, this.stage.scale()));
  }

  private press(event: PointerEvent) {
    if (event.button > 1 || !event.isPrimary) return;
    this.element.setPointerCapture(event.pointerId);
    const start = this.onScreen(event);
    const picked = event.button === 0 ? this.pick(start) : undefined;
    const origin: Point = picked ? [picked.x, picked.y] : this.toFilm(start);
    this.gesture = { start, origin, holdsALandmark: Boolean(picked), hasMoved: false };
    if (picked) this.tools.use({ type: "press", landmark: picked.landmark });
  }

  private move(event: PointerEvent) {
    const [at, gesture] = [this.onScreen(event), this.gesture];
    const { tool } = this.tools;
    if (takesClicks(tool) || tool.kind === "place") this.onAim(this.toFilm(at));
    this.element.classList.toggle("on-landmark", Boolean(!gesture && this.pick(at)));
    if (!gesture) return;
    const [dx, dy] = [at[0] - gesture.start[0], at[1] - gesture.start[1]];
    gesture.hasMoved ||= Math.hypot(dx, dy) > SLIP;
    if (!gesture.hasMoved) return;
    if (!gesture.holdsALandmark) return this.look(gesture.origin, this.stage.scaleX(), at);
    const [x, y] = gesture.origin;
    this.tools.use({
      type: "move",
      to: [x + dx / this.stage.scaleX(), y + dy / this.stage.scaleY()],
    });
  }

  private release(event: PointerEvent) {
    const { gesture } = this;
    if (!gesture || event.button !== 0) return this.cancel();
    // Esc may have ended the drag while the button was still down.
    const isCancelled = gesture.holdsALandmark && this.tools.tool.kind !== "drag";
    const isIdle = gesture.hasMoved ? !gesture.holdsALandmark : this.repeatsAClick(event);
    if (isCancelled || isIdle) return this.cancel();
    this.gesture = null;
    const slip = SLIP / this.stage.scaleX();
    this.tools.use({ type: "release", at: this.toFilm(gesture.start), slip });
  }

  /** Tell the second half of a double click, which would place the point that the first chose. */
  private repeatsAClick(event: PointerEvent) {
    const [{ at, time }, [x, y]] = [this.lastClick, this.onScreen(event)];
    this.lastClick = { at: [x, y], time: event.timeStamp };
    return event.timeStamp - time < DOUBLE_CLICK_MS && Math.hypot(x - at[0], y - at[1]) <= SLIP;
  }

  private cancel() {
    this.gesture = null;
    if (this.tools.tool.kind === "drag") this.tools.use({ type: "cancel" });
  }

  private turnWheel(event: WheelEvent) {
    event.preventDefault();
    if (this.tools.tool.kind !== "drag")
      this.zoomBy(Math.exp(-event.deltaY / 500), this.onScreen(event));
  }

  /** The nearest landmark, so that one can be picked where several overlap. */
  private pick([left, top]: Point) {
    if (!this.scene || !this.marks.visible()) return undefined;
    const [{ film }, { tool }, reach] = [this.scene, this.tools, PICK_WITHIN * markSize()];
    const near = positioned(film)
      .filter((it) => canPick(tool, it))
      .map((landmark) => {
        const { x, y } = this.stage.getTransform().point(placeOf(landmark));
        return { ...placeOf(landmark), landmark, distance: Math.hypot(x - left, y - top) };
      });
    return near.filter((it) => it.distance < reach).sort((a, b) => a.distance - b.distance)[0];
  }

  private onScreen(event: MouseEvent): Point {
    const { left, top } = this.element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  private toFilm([x, y]: Point): Point {
    const point = this.stage.getTransform().copy().invert().point({ x, y });
    return [point.x, point.y];
  }
}
