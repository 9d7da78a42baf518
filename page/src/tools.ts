// The tools, as one state machine. The open tool alone says what the pointer does, and `keys.ts`
// gives it the keys. Nothing here touches the page or the server.
import { placeOf, positioned, rounded } from "./landmarks";
import type { Film, Landmark, Point, Ruler } from "./types";

export type Tool =
  | { kind: "select"; name: string | null }
  /** The next click puts an unseen landmark there, however near another one lies. */
  | { kind: "place"; name: string }
  /** The pointer holds a landmark, which stays where it is while `to` is null. */
  | { kind: "drag"; landmark: Landmark; to: Point | null; wasPlacing: boolean }
  | ClickTool;

export interface ClickTool {
  kind: "calibrate" | "measure";
  clicks: Point[];
  /** The distance between the clicks, if they are a reading of the ruler. */
  mm?: number;
}

export type Input =
  /** Open a tool, or close it if it is open. */
  | { type: "toggle"; kind: ClickTool["kind"] }
  | { type: "select"; name: string | null }
  /** The pointer goes down on a landmark. */
  | { type: "press"; landmark: Landmark }
  | { type: "move"; to: Point }
  /** The pointer goes up without having panned. Places within `slip` count as the same. */
  | { type: "release"; at: Point; slip: number }
  | { type: "ruler"; ruler: Ruler }
  | { type: "takeBack" | "clear" | "cancel" };

/** The tool after an input, and the only change to a film that the pointer can make. */
export interface Outcome {
  tool: Tool;
  drop?: { landmark: Landmark; at: Point };
}

export const IDLE: Tool = { kind: "select", name: null };

/** How many clicks each tool takes before it starts again. */
const CLICKS = { calibrate: 2, measure: 4 };

export const takesClicks = (tool: Tool): tool is ClickTool => "clicks" in tool;

export function selectedIn(tool: Tool): string | null {
  if (takesClicks(tool)) return null;
  return tool.kind === "drag" ? tool.landmark.name : tool.name;
}

export const canPick = (tool: Tool, { name }: Landmark) =>
  tool.kind === "select" || (tool.kind === "place" && tool.name === name);

export function next(tool: Tool, input: Input, film: Film): Outcome {
  if (tool.kind === "drag") return dragging(tool, input);
  switch (input.type) {
    case "toggle":
      return { tool: tool.kind === input.kind ? IDLE : { kind: input.kind, clicks: [] } };
    case "ruler": {
      const { start, end, mm } = input.ruler;
      return { tool: { kind: "calibrate", clicks: [start, end], mm } };
    }
    case "select":
      return { tool: selecting(film.landmarks.find(({ name }) => name === input.name)) };
    case "cancel":
      return { tool: IDLE };
    default:
      return takesClicks(tool)
        ? { tool: clicking(tool, input, film) }
        : pointing(tool, input, film);
  }
}

function selecting(landmark: Landmark | undefined): Tool {
  if (!landmark) return IDLE;
  return { kind: placeOf(landmark).seen ? "select" : "place", name: landmark.name };
}

function dropping(landmark: Landmark, at: Point): Outcome {
  return { tool: { kind: "select", name: landmark.name }, drop: { landmark, at } };
}

function pointing(tool: Tool, input: Input, film: Film): Outcome {
  const wasPlacing = tool.kind === "place";
  if (input.type === "press" && canPick(tool, input.landmark))
    return { tool: { kind: "drag", landmark: input.landmark, to: null, wasPlacing } };
  if (input.type !== "release") return { tool };
  const landmark = film.landmarks.find(({ name }) => wasPlacing && name === tool.name);
  return landmark ? dropping(landmark, input.at) : { tool: IDLE };
}

function dragging(tool: Tool & { kind: "drag" }, input: Input): Outcome {
  if (input.type === "move") return { tool: { ...tool, to: input.to } };
  if (input.type !== "release" && input.type !== "cancel") return { tool };
  const at = input.type === "release" && (tool.to ?? (tool.wasPlacing && input.at));
  return at ? dropping(tool.landmark, at) : { tool: selecting(tool.landmark) };
}

/** A click very near a landmark snaps to it. */
function snapped(at: Point, reach: number, film: Film): Point {
  const distance = ([x, y]: Point) => Math.hypot(x - at[0], y - at[1]);
  const places = positioned(film).map((it): Point => [placeOf(it).x, placeOf(it).y]);
  return (
    places.filter((it) => distance(it) <= reach).sort((a, b) => distance(a) - distance(b))[0] ?? at
  );
}

function clicking(tool: ClickTool, input: Input, film: Film): ClickTool {
  const { kind, clicks } = tool;
  if (input.type === "clear") return { kind, clicks: [] };
  if (input.type === "takeBack") return { kind, clicks: clicks.slice(0, -1) };
  if (input.type !== "release") return tool;
  const [x, y] = kind === "measure" ? snapped(input.at, 2 * input.slip, film) : input.at;
  const last = clicks.at(-1);
  // A line of no length has no direction.
  if (last && Math.hypot(x - last[0], y - last[1]) <= input.slip) return tool;
  const earlier = clicks.length < CLICKS[kind] ? clicks : [];
  return { kind, clicks: [...earlier, [rounded(x), rounded(y)]] };
}
