// The tools that take clicks on the film: calibrating, and measuring freely.
import type { Film, Point } from "./types";

/** How many clicks each tool takes before it starts again. */
export const CLICKS = { calibrate: 2, measure: 4 };

export interface Tool {
  kind: keyof typeof CLICKS;
  clicks: Point[];
  /** The distance between the clicks, if they are a reading of the ruler. */
  mm?: number;
}

/** Three clicks make an angle at the second. Four make two lines. */
export function linesOf({ clicks }: Tool): Point[][] {
  return clicks.length < 4 ? [clicks] : [clicks.slice(0, 2), clicks.slice(2)];
}

/** What the clicks measure, or "" if they are too few. */
export function measured(tool: Tool, film: Film): string {
  const [width, height] = film.spacing ?? [1, film.aspect];
  const [a, b, c, d] = tool.clicks.map(([x, y]): Point => [x * width, y * height]);
  if (!a || !b) return "";
  if (!c) {
    if (!film.isLifeSize) return "Calibrate the film to measure a distance.";
    return `Distance: ${Math.hypot(b[0] - a[0], b[1] - a[1]).toFixed(1)} mm`;
  }
  const direction = (from: Point, to: Point) => Math.atan2(to[1] - from[1], to[0] - from[0]);
  const turn = d ? direction(a, b) - direction(c, d) : direction(b, a) - direction(b, c);
  const degrees = (Math.acos(Math.cos(turn)) * 180) / Math.PI;
  return `Angle: ${degrees.toFixed(1)}°` + (d ? `, or ${(180 - degrees).toFixed(1)}°` : "");
}
