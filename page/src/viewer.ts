// The film on a canvas: zoom, pan, and picking and dragging landmarks.
import Konva from "konva/lib/Core";
import { Image } from "konva/lib/shapes/Image";
import { markSize, type Scene, shapesOf } from "./drawing";
import { applied } from "./history";
import { placeOf, radiusOf } from "./landmarks";
import type { Review } from "./review";
import type { Landmark, Point } from "./types";

const PICK_WITHIN = 14; // screen pixels
const DRAG_BEYOND = 2;
const PREVIEW_SIDE = 1800; // a larger film is drawn from a smaller copy until it is zoomed in

interface Gesture {
  start: Point;
  /** Where the landmark or the view was at the start. */
  origin: Point;
  landmark: Landmark | undefined;
  hasMoved: boolean;
}

export class Viewer {
  /** Hears where the magnifier should look while the pointer drags or aims. */
  onAim: (point: Point | null) => void = () => {};

  private stage;
  private filmLayer = new Konva.Layer({ listening: false });
  private marks = new Konva.Layer({ listening: false });
  private picture = new Image({ image: undefined, x: -0.5, y: -0.5 });
  private image: ImageBitmap | null = null;
  private preview: ImageBitmap | null = null;
  private scene: Scene | null = null;
  private gesture: Gesture | null = null;
  private dragged: Point | null = null;

  constructor(
    private element: HTMLDivElement,
    private review: Review,
  ) {
    this.stage = new Konva.Stage({ container: element, listening: false });
    this.stage.add(this.filmLayer.add(this.picture), this.marks);
    new ResizeObserver(() => this.resize()).observe(element);
    element.addEventListener("pointerdown", (event) => this.press(event));
    element.addEventListener("pointermove", (event) => this.move(event));
    element.addEventListener("pointerup", (event) => this.release(event));
    element.addEventListener("pointercancel", () => this.cancel());
    element.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
  }

  show(image: ImageBitmap | null, scene: Scene | null, filter: string, hasMarks: boolean) {
    const isAnotherLandmark = scene?.selected !== this.scene?.selected;
    this.scene = scene;
    this.filmLayer.getNativeCanvasElement().style.filter = filter;
    this.marks.visible(hasMarks);
    if (image !== this.image) this.load(image);
    else if (isAnotherLandmark) this.reveal();
    this.drawMarks();
  }

  get isDragging() {
    return Boolean(this.gesture?.landmark);
  }

  /** Frame the landmarks and the ruler, with a margin. */
  fit() {
    const [width, height] = [this.element.clientWidth, this.element.clientHeight];
    this.stage.size({ width, height });
    const film = this.scene?.film;
    if (!film) return;
    const margin = 0.55 * radiusOf(film);
    const points = film.landmarks.map(placeOf);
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

  /** Keep the zoom, and what lies in the middle. */
  private resize() {
    const middle = this.toFilm([this.stage.width() / 2, this.stage.height() / 2]);
    this.stage.size({ width: this.element.clientWidth, height: this.element.clientHeight });
    this.look(middle, this.stage.scaleX());
  }

  private frame([left, top]: Point, [right, bottom]: Point) {
    const height = (bottom - top) * (this.scene?.film.aspect ?? 1);
    const zoom = Math.min(this.stage.width() / (right - left), this.stage.height() / height);
    this.look([(left + right) / 2, (top + bottom) / 2], zoom);
  }

  private load(image: ImageBitmap | null) {
    for (const old of [this.image, this.preview]) old?.close();
    [this.image, this.preview] = [image, null];
    this.cancel();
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
    const landmark = this.scene?.film.landmarks.find(({ name }) => name === this.scene?.selected);
    if (!landmark || this.gesture) return;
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
    if (!this.scene) return;
    let { film } = this.scene;
    if (this.dragged && this.gesture?.landmark) {
      const after = { x: this.dragged[0], y: this.dragged[1], seen: true };
      film = applied(film, {
        kind: "landmark",
        name: this.gesture.landmark.name,
        before: null,
        after,
      });
    }
    this.marks.add(...shapesOf({ ...this.scene, film }, this.stage.scale()));
  }

  private press(event: PointerEvent) {
    if (event.button > 1 || !event.isPrimary) return;
    this.element.setPointerCapture(event.pointerId);
    const start = this.onScreen(event);
    const picked = event.button === 0 ? this.pick(start) : undefined;
    const origin: Point = picked ? [picked.x, picked.y] : this.toFilm(start);
    this.gesture = { start, origin, landmark: picked?.landmark, hasMoved: false };
    if (picked) this.review.select(picked.landmark.name);
  }

  private move(event: PointerEvent) {
    const [at, gesture] = [this.onScreen(event), this.gesture];
    if (this.scene?.tool) this.onAim(this.toFilm(at));
    this.element.classList.toggle(
      "on-landmark",
      Boolean(gesture ? gesture.landmark : this.pick(at)),
    );
    if (!gesture) return;
    const [dx, dy] = [at[0] - gesture.start[0], at[1] - gesture.start[1]];
    gesture.hasMoved ||= Math.hypot(dx, dy) > DRAG_BEYOND;
    if (!gesture.hasMoved) return;
    if (!gesture.landmark) return this.look(gesture.origin, this.stage.scaleX(), at);
    const [x, y] = gesture.origin;
    this.dragged = [x + dx / this.stage.scaleX(), y + dy / this.stage.scaleY()];
    this.onAim(this.dragged);
    this.drawMarks();
  }

  private release(event: PointerEvent) {
    const [gesture, dragged] = [this.gesture, this.dragged];
    this.gesture = this.dragged = null;
    if (dragged && gesture?.landmark) this.review.drop(gesture.landmark, dragged);
    else if (gesture && !gesture.hasMoved && !gesture.landmark && event.button === 0)
      this.review.click(this.toFilm(this.onScreen(event)));
    if (!this.scene?.tool) this.onAim(null);
  }

  private cancel() {
    this.gesture = this.dragged = null;
    this.onAim(null);
    this.drawMarks();
  }

  private turnWheel(event: WheelEvent) {
    event.preventDefault();
    if (!this.dragged) this.zoomBy(Math.exp(-event.deltaY / 500), this.onScreen(event));
  }

  /** The nearest landmark, so that one can be picked where several overlap. */
  private pick([left, top]: Point) {
    if (!this.scene || this.scene.tool || !this.marks.visible()) return undefined;
    // An unseen landmark may belong right beside another.
    const reach = PICK_WITHIN * markSize() * (this.review.isPlacing ? 0.4 : 1);
    const near = this.scene.film.landmarks.map((landmark) => {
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
