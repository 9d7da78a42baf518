// Draw a film's planes, tracing, ellipses, ruler and landmarks. Marks keep their size on screen.
import Konva from "konva/lib/Core";
import { Circle } from "konva/lib/shapes/Circle";
import { Ellipse } from "konva/lib/shapes/Ellipse";
import { Line } from "konva/lib/shapes/Line";
import { Rect } from "konva/lib/shapes/Rect";
import { Text } from "konva/lib/shapes/Text";
import { applied } from "./history";
import { placeOf, positioned, radiusOf, statusOf } from "./landmarks";
import { linesOf } from "./measuring";
import { selectedIn, takesClicks, type Tool } from "./tools";
import type { Film, Landmark, Point, Row } from "./types";

export const LAYERS = ["Names", "Ellipses", "Planes", "Tracing"] as const;

export interface Scene {
  film: Film;
  tool: Tool;
  /** The measurement whose lines are shown. */
  row: Row | undefined;
  layers: Record<(typeof LAYERS)[number], boolean>;
}

const COLOURS = {
  sure: "#35d6f2",
  flagged: "#ffa62b",
  accepted: "#6ee787",
  corrected: "#6ee787",
  unseen: "#ff6b6b",
  proposed: "#c9a6ff",
  waiting: "#c9a6ff",
};
const [PLANE, TRACING, TOOL, CASING] = ["#beff78", "#ffeb82", "#ff8cff", "#00000070"];
const MOST_NAMES = 50;
const ROOMY_RADIUS = 800; // screen pixels: at this zoom any number of names can be read
// prettier-ignore
const SIDES: Point[] = [[1, 0], [-1, 0], [1, -1], [1, 1], [-1, -1], [-1, 1], [0, -1], [0, 1]];

type Scale = { x: number; y: number };
/** On the screen, in the sizes of marks: its middle, and half of its width and its height. */
type Box = [x: number, y: number, halfWidth: number, halfHeight: number];

/** Marks grow with the page's text, which grows with the screen. */
export const markSize = () => parseFloat(getComputedStyle(document.documentElement).fontSize) / 13;

export function shapesOf(given: Scene, zoom: Scale) {
  const dragged = asDragged(given);
  const scene = { ...given, film: { ...dragged, landmarks: positioned(dragged) } };
  const [{ film, row, layers }, selected] = [scene, selectedIn(scene.tool)];
  const scale = { x: zoom.x / markSize(), y: zoom.y / markSize() };
  const chosen = film.landmarks.find(({ name }) => name === selected);
  return [
    ...(layers.Planes && !row ? film.planes.flatMap((ends) => cased(line(ends, PLANE, 0.8))) : []),
    ...(layers.Tracing
      ? film.outlines
          .flatMap(({ parts }) => parts)
          .flatMap((points) => cased(line(points, TRACING, 1.3)))
      : []),
    ...(layers.Ellipses ? film.landmarks.flatMap((landmark) => ellipse(landmark, film)) : []),
    ...(row?.guides ?? []).flatMap((ends) => cased(line(ends, TOOL, 1).dash([5, 4]))),
    ...(row?.lines ?? []).flatMap((ends) => cased(line(ends, TOOL, 2.2))),
    ...toolMarks(scene, scale),
    ...(chosen?.placement && (chosen.model.seen || !chosen.isToPlace)
      ? cased(wayFromModel(chosen))
      : []),
    ...names(scene, scale),
    ...film.landmarks.map((landmark) => marker(landmark, film, scale, landmark === chosen)),
  ];
}

function asDragged({ film, tool }: Scene): Film {
  if (tool.kind !== "drag" || !tool.to) return film;
  const after = { x: tool.to[0], y: tool.to[1], seen: true };
  return applied(film, { kind: "landmark", name: tool.landmark.name, before: null, after });
}

const pen = (stroke: string, width: number) => ({
  stroke,
  strokeWidth: width * markSize(),
  strokeScaleEnabled: false,
});

const line = (points: Point[], stroke: string, width: number) =>
  new Line({ points: points.flat(), ...pen(stroke, width) });

/** A dark edge keeps a line visible on bright bone. */
const cased = (shape: Line | Ellipse | Circle) => [
  (shape.clone() as typeof shape).setAttrs({
    stroke: CASING,
    strokeWidth: shape.strokeWidth() + 1.6,
  }),
  shape,
];

const pinned = ({ x, y }: { x: number; y: number }, scale: Scale) =>
  new Konva.Group({ x, y, scaleX: 1 / scale.x, scaleY: 1 / scale.y });

const ring = (radius: number, stroke: string) =>
  cased(new Circle({ radius, stroke, strokeWidth: 1.5 }));

/** The clicks of the open tool, or else the film's ruler. */
function toolMarks({ film, tool }: Scene, scale: Scale) {
  const ruler = takesClicks(tool) ? null : (film.calibration ?? film.ruler);
  const lines = takesClicks(tool) ? linesOf(tool.clicks) : ruler ? [[ruler.start, ruler.end]] : [];
  const marks = lines.flat().map(([x, y]) => pinned({ x, y }, scale).add(...ring(5, TOOL)));
  if (ruler) marks[1]?.add(centred(label(`${ruler.mm} mm`, TOOL), -32, 0));
  return [...lines.flatMap((points) => cased(line(points, TOOL, 1.5))), ...marks];
}

function wayFromModel(landmark: Landmark) {
  const ends = [landmark.model, placeOf(landmark)].map(({ x, y }): Point => [x, y]);
  return line(ends, COLOURS.sure, 1).dash([3, 3]);
}

function ellipse(landmark: Landmark, film: Film) {
  const { x, y, ellipse } = landmark.model;
  if (!ellipse || landmark.placement) return [];
  const shape = { radiusX: ellipse.major, radiusY: ellipse.minor, rotation: ellipse.angle };
  return cased(
    new Ellipse({ x, y, ...shape, ...pen(COLOURS[statusOf(landmark, film)], 0.8), opacity: 0.6 }),
  );
}

/** Each state has a shape of its own: a dot, a square, a diamond, a ring or a hollow diamond. */
function marker(landmark: Landmark, film: Film, scale: Scale, isSelected: boolean) {
  const status = statusOf(landmark, film);
  const [group, fill] = [pinned(placeOf(landmark), scale), COLOURS[status]];
  const solid = { fill, stroke: "black", strokeWidth: 1.3 };
  const square = { width: 7, height: 7, offsetX: 3.5, offsetY: 3.5, ...solid };
  if (status === "unseen") group.add(...ring(4, fill));
  else if (status === "proposed")
    group.add(new Rect({ ...square, rotation: 45, fill: "black", stroke: fill, strokeWidth: 1.8 }));
  else if (status === "flagged") group.add(new Rect(square));
  else if (status === "corrected") group.add(new Rect({ ...square, rotation: 45 }));
  else group.add(new Circle({ radius: 3.4, ...solid }));
  return isSelected ? group.add(...ring(10, "white")) : group;
}

/** Put each name on the side of its landmark where it covers the least. */
function names({ film, tool, layers }: Scene, scale: Scale) {
  const hasRoom = film.landmarks.length <= MOST_NAMES || scale.x * radiusOf(film) > ROOMY_RADIUS;
  const places = film.landmarks.map(placeOf);
  const taken = places.map(({ x, y }): Box => [x * scale.x, y * scale.y, 5, 5]);
  return film.landmarks.flatMap((landmark, index) => {
    if (landmark.name !== selectedIn(tool) && !(layers.Names && hasRoom)) return [];
    const text = label(landmark.name, COLOURS[statusOf(landmark, film)]);
    const [[x, y], width, height] = [taken[index]!, text.width() / 2 + 1, text.height() / 2];
    const boxes = SIDES.map(([right, down]): Box => [
      x + right * (width + 7),
      y + down * (height + 6),
      width,
      height,
    ]);
    const covered = boxes.map((box) => taken.reduce((sum, other) => sum + overlap(box, other), 0));
    const best = boxes[covered.indexOf(Math.min(...covered))]!;
    taken.push(best);
    const [right, down] = [best[0] - x, best[1] - y];
    // Among close landmarks only a stroke tells whose name it is.
    const reach = 13 / Math.hypot(right, down);
    const points = [0, 0, right * reach, down * reach];
    const isCrowded = taken
      .slice(0, places.length)
      .some((it, at) => at !== index && Math.hypot(it[0] - x, it[1] - y) < 18);
    const leader = isCrowded
      ? cased(new Line({ points, stroke: text.fill(), strokeWidth: 1 }))
      : [];
    return [pinned(places[index]!, scale).add(...leader, centred(text, right, down))];
  });
}

const overlap = (a: Box, b: Box) =>
  Math.max(a[2] + b[2] - Math.abs(a[0] - b[0]), 0) *
  Math.max(a[3] + b[3] - Math.abs(a[1] - b[1]), 0);

function label(text: string, fill: string) {
  const outline = {
    stroke: "black",
    strokeWidth: 3,
    fillAfterStrokeEnabled: true,
    lineJoin: "round" as const,
  };
  return new Text({ text, fill, fontSize: 12, fontFamily: "sans-serif", ...outline });
}

const centred = (text: Text, x: number, y: number) =>
  text.position({ x: x - text.width() / 2, y: y - text.height() / 2 });
