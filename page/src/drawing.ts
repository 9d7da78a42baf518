// Draw a film's planes, tracing, ellipses, ruler and landmarks. Marks keep their size on screen.
import Konva from "konva/lib/Core";
import { Circle } from "konva/lib/shapes/Circle";
import { Ellipse } from "konva/lib/shapes/Ellipse";
import { Line } from "konva/lib/shapes/Line";
import { Rect } from "konva/lib/shapes/Rect";
import { Text } from "konva/lib/shapes/Text";
import { placeOf, radiusOf, statusOf } from "./landmarks";
import type { Film, Landmark, Point } from "./types";

export const LAYERS = ["Names", "Ellipses", "Planes", "Tracing"] as const;

export interface Scene {
  film: Film;
  selected: string | null;
  clicks: Point[] | null;
  layers: Record<(typeof LAYERS)[number], boolean>;
}

const COLOURS = { sure: "#35d6f2", flagged: "#ffa62b", corrected: "#6ee787", unseen: "#ff6b6b" };
const [PLANE, TRACING, RULER] = ["#beff7880", "#ffeb82d0", "#ff8cff"];
const MOST_NAMES = 50;
const ROOMY_RADIUS = 800; // screen pixels: at this zoom any number of names can be read

type Scale = { x: number; y: number };

export function shapesOf({ film, selected, clicks, layers }: Scene, scale: Scale) {
  const ruler = film.calibration ?? film.ruler;
  const marks = clicks ?? (ruler ? [ruler.start, ruler.end] : []);
  const rulerText = clicks || !ruler ? "" : `${ruler.mm} mm`;
  const hasRoom = film.landmarks.length <= MOST_NAMES || scale.x * radiusOf(film) > ROOMY_RADIUS;
  return [
    ...(layers.Planes ? film.planes.map((ends) => line(ends, PLANE, 1)) : []),
    ...(layers.Tracing ? film.contours.map((points) => line(points, TRACING, 1.5)) : []),
    ...(layers.Ellipses ? film.landmarks.flatMap((landmark) => ellipse(landmark, film)) : []),
    line(marks, RULER, 1.5),
    ...marks.map(([x, y], index) =>
      pinned(x, y, scale).add(
        new Circle({ radius: 5, stroke: RULER, strokeWidth: 1.5 }),
        label(index ? rulerText : "", RULER, [-1, 0]),
      ),
    ),
    ...film.landmarks.flatMap((landmark) => {
      const isSelected = landmark.name === selected;
      const mark = marker(
        landmark,
        film,
        scale,
        isSelected,
        isSelected || (layers.Names && hasRoom),
      );
      return isSelected && landmark.placement ? [wayFromModel(landmark), mark] : [mark];
    }),
  ];
}

const line = (points: Point[], stroke: string, strokeWidth: number) =>
  new Line({ points: points.flat(), stroke, strokeWidth, strokeScaleEnabled: false });

const pinned = (x: number, y: number, scale: Scale) =>
  new Konva.Group({ x, y, scaleX: 1 / scale.x, scaleY: 1 / scale.y });

function wayFromModel(landmark: Landmark) {
  const ends = [landmark.model, placeOf(landmark)].map(({ x, y }): Point => [x, y]);
  return line(ends, COLOURS.sure, 1).dash([3, 3]);
}

function ellipse(landmark: Landmark, film: Film) {
  const { x, y, ellipse } = landmark.model;
  if (!ellipse || landmark.placement) return [];
  const shape = { radiusX: ellipse.major, radiusY: ellipse.minor, rotation: ellipse.angle };
  const pen = { stroke: COLOURS[statusOf(landmark, film)], strokeWidth: 1, opacity: 0.6 };
  return [new Ellipse({ x, y, ...shape, ...pen, strokeScaleEnabled: false })];
}

function marker(
  landmark: Landmark,
  film: Film,
  scale: Scale,
  isSelected: boolean,
  isNamed: boolean,
) {
  const [{ x, y }, status] = [placeOf(landmark), statusOf(landmark, film)];
  const [group, colour] = [pinned(x, y, scale), COLOURS[status]];
  const solid = { fill: colour, stroke: "black", strokeWidth: 1 };
  if (status === "unseen") group.add(new Circle({ radius: 4, stroke: colour, strokeWidth: 1.5 }));
  else if (status === "flagged")
    group.add(new Rect({ x: -3, y: -3, width: 6, height: 6, ...solid }));
  else group.add(new Circle({ radius: 3.2, ...solid }));
  if (isSelected) group.add(new Circle({ radius: 10, stroke: "white", strokeWidth: 1.5 }));
  if (isNamed) group.add(label(landmark.name, colour, awayFromNeighbours(landmark, film)));
  return group;
}

function label(text: string, fill: string, [right, down]: Point) {
  const outline = { stroke: "black", strokeWidth: 3, fillAfterStrokeEnabled: true };
  const shape = new Text({ text, fill, fontSize: 12, fontFamily: "sans-serif", ...outline });
  const [halfWidth, halfHeight] = [shape.width() / 2, shape.height() / 2];
  return shape.position({
    x: right * (halfWidth + 10) - halfWidth,
    y: down * (halfHeight + 8) - halfHeight,
  });
}

/** The direction in which a landmark's name covers the fewest others. */
function awayFromNeighbours(landmark: Landmark, film: Film): Point {
  let [right, down] = [1e-9, 0];
  for (const { model } of film.landmarks) {
    const [dx, dy] = [landmark.model.x - model.x, landmark.model.y - model.y];
    const weight = dx || dy ? Math.hypot(dx, dy) ** -3 : 0;
    [right, down] = [right + weight * dx, down + weight * dy];
  }
  const length = Math.hypot(right, down);
  return [right / length, down / length];
}
