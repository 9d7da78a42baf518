import type { Film, Landmark, Placement, Point } from "./types";

export type Status =
  "sure" | "flagged" | "accepted" | "corrected" | "unseen" | "proposed" | "waiting";

const MOST_NAMED = 3;

export const placeOf = (landmark: Landmark): Placement => landmark.placement ?? landmark.model;

/** The model lacks it, and no person has placed it yet. */
export const isUnplaced = (landmark: Landmark) => landmark.isToPlace && !landmark.placement;

/** It has no position at all, not even a proposal. */
export const isWaiting = (landmark: Landmark) => isUnplaced(landmark) && !landmark.model.seen;

/** It was learned from a few films and is flagged, so only accepting or moving it makes it a label. */
export const isGuess = ({ model, placement }: Landmark) =>
  model.origin === "learned" && model.review && model.seen && !placement;

export const positioned = (film: Film) => film.landmarks.filter((it) => !isWaiting(it));

/** Whether the landmarks are there to tell where the anatomy lies, and how large it is. */
export const hasShape = (film: Film) =>
  film.landmarks.filter((it) => it.model.seen || !it.isToPlace).length > 2;

/** The names of the landmarks that lie exactly at some points, if one does at each. */
export function landmarksAt(points: Point[], film: Film): string[] | null {
  const names = points.flatMap(([x, y]) => {
    const isThere = (it: Landmark) => placeOf(it).x === x && placeOf(it).y === y;
    return positioned(film).find(isThere)?.name ?? [];
  });
  return names.length === points.length ? names : null;
}

export function statusOf(landmark: Landmark, film: Film): Status {
  if (isUnplaced(landmark)) return landmark.model.seen ? "proposed" : "waiting";
  if (!placeOf(landmark).seen) return "unseen";
  const { model, placement, isToPlace } = landmark;
  if (placement) {
    const isAsProposed = model.seen && placement.x === model.x && placement.y === model.y;
    return isToPlace && isAsProposed ? "accepted" : "corrected";
  }
  if (model.accepted) return "accepted";
  return isGuess(landmark) || (model.review && !film.summary.reviewed) ? "flagged" : "sure";
}

/** Name a few landmarks, or count many. */
export const named = (names: string[]) =>
  names.length > MOST_NAMED ? `${names.length} points` : names.join(", ");

export const isOnFilm = (film: Film, x: number, y: number) =>
  x >= -0.5 && y >= -0.5 && x <= film.width - 0.5 && y <= film.height - 0.5;

/** The landmarks' RMS distance from their centroid, which is about 45 mm on any film. */
export function radiusOf(film: Film): number {
  if (!hasShape(film)) return Math.max(film.width, film.height) / 4;
  const points = film.landmarks
    .filter((it) => it.model.seen || !it.isToPlace)
    .map((it) => it.model);
  const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;
  const [x, y] = [mean(points.map((point) => point.x)), mean(points.map((point) => point.y))];
  return Math.max(Math.sqrt(mean(points.map((it) => (it.x - x) ** 2 + (it.y - y) ** 2))), 1);
}

/** Results keep two decimals, and an edit must name the stored value exactly. */
export const rounded = (value: number) => Math.round(100 * value) / 100;
