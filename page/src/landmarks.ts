import type { Film, Landmark, Placement } from "./types";

export type Status = "sure" | "flagged" | "accepted" | "corrected" | "unseen";

export const placeOf = (landmark: Landmark): Placement => landmark.placement ?? landmark.model;

export function statusOf(landmark: Landmark, film: Film): Status {
  if (!placeOf(landmark).seen) return "unseen";
  if (landmark.placement) return "corrected";
  if (landmark.model.accepted) return "accepted";
  return landmark.model.review && !film.summary.reviewed ? "flagged" : "sure";
}

export const isOnFilm = (film: Film, x: number, y: number) =>
  x >= -0.5 && y >= -0.5 && x <= film.width - 0.5 && y <= film.height - 0.5;

/** The landmarks' RMS distance from their centroid, which is about 45 mm on any film. */
export function radiusOf(film: Film): number {
  const points = film.landmarks.map((landmark) => landmark.model);
  const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;
  const [x, y] = [mean(points.map((point) => point.x)), mean(points.map((point) => point.y))];
  return Math.max(Math.sqrt(mean(points.map((it) => (it.x - x) ** 2 + (it.y - y) ** 2))), 1);
}

/** Results keep two decimals, and an edit must name the stored value exactly. */
export const rounded = (value: number) => Math.round(100 * value) / 100;
