import type { Review } from "./review";
import type { Tool } from "./tools";
import type { Viewer } from "./viewer";

export interface Controls {
  review: Review;
  viewer: Pick<Viewer, "fit" | "zoomBy">;
  toggle: (setting: "hasMarks" | "isInverted") => void;
  showKeys: () => void;
}

export type Key = Pick<
  KeyboardEvent,
  "key" | "code" | "ctrlKey" | "metaKey" | "shiftKey" | "repeat"
>;

interface Shortcut {
  /** As `nameOf` gives them. */
  keys: string[];
  shown: string;
  does: string;
  run: (controls: Controls, event: Key) => unknown;
}

const ARROWS: Record<string, [number, number]> = {
  arrowleft: [-1, 0],
  arrowright: [1, 0],
  arrowup: [0, -1],
  arrowdown: [0, 1],
};

function nudge({ review }: Controls, event: Key) {
  const [[right, down], steps] = [ARROWS[nameOf(event)] ?? [0, 0], event.shiftKey ? 10 : 1];
  review.nudge(right * steps, down * steps);
}

// prettier-ignore
const EDITING: Shortcut[] = [
  { keys: ["enter"], shown: "Enter", does: "Mark as reviewed, and open the next film",
    run: ({ review }, event) => event.repeat || review.finish("reviewed") },
  { keys: ["n", "pagedown"], shown: "N", does: "Next film", run: ({ review }) => review.turn(1) },
  { keys: ["p", "pageup"], shown: "P", does: "Previous film", run: ({ review }) => review.turn(-1) },
  { keys: ["f"], shown: "F", does: "Next landmark that needs a look", run: ({ review }) => review.selectNext(1, true) },
  { keys: ["."], shown: ".", does: "Next landmark", run: ({ review }) => review.selectNext(1) },
  { keys: [","], shown: ",", does: "Previous landmark", run: ({ review }) => review.selectNext(-1) },
  { keys: Object.keys(ARROWS), shown: "← ↑ ↓ →", does: "Nudge by about 0.1 mm; with Shift, 1 mm", run: nudge },
  { keys: ["a"], shown: "A", does: "Accept a flagged or proposed landmark where it lies; with Shift, all proposed and learned ones",
    run: ({ review }, event) => (event.shiftKey ? review.acceptAll() : review.accept(true)) },
  { keys: ["u"], shown: "U", does: "Mark the landmark as unseen, or as seen", run: ({ review }) => review.toggleSeen() },
  { keys: ["backspace", "delete"], shown: "Backspace", does: "Go back to the model's point", run: ({ review }) => review.restore() },
  { keys: ["ctrl+z"], shown: "Ctrl+Z", does: "Undo; with Shift, redo",
    run: ({ review }, event) => (event.shiftKey ? review.redo() : review.undo()) },
  { keys: ["ctrl+y"], shown: "Ctrl+Y", does: "Redo", run: ({ review }) => review.redo() },
];

// prettier-ignore
const CLICKING: Shortcut[] = [
  { keys: ["ctrl+z", "backspace", "delete"], shown: "Ctrl+Z", does: "While measuring or calibrating, take back a click",
    run: ({ review }, event) => event.shiftKey || review.use({ type: "takeBack" }) },
];

// prettier-ignore
const CANCEL: Shortcut =
  { keys: ["escape"], shown: "Esc", does: "Cancel a drag, close a tool, or deselect", run: ({ review }) => review.use({ type: "cancel" }) };

// prettier-ignore
const LOOKING: Shortcut[] = [
  { keys: ["c"], shown: "C", does: "Calibrate on the ruler", run: ({ review }) => review.use({ type: "toggle", kind: "calibrate" }) },
  { keys: ["m"], shown: "M", does: "Measure a distance or an angle", run: ({ review }) => review.use({ type: "toggle", kind: "measure" }) },
  CANCEL,
  { keys: ["+", "="], shown: "+", does: "Zoom in, as the wheel does", run: ({ viewer }) => viewer.zoomBy(1.3) },
  { keys: ["-"], shown: "−", does: "Zoom out", run: ({ viewer }) => viewer.zoomBy(1 / 1.3) },
  { keys: ["0"], shown: "0", does: "Fit the landmarks", run: ({ viewer }) => viewer.fit() },
  { keys: ["h"], shown: "H", does: "Hide or show all marks", run: ({ toggle }) => toggle("hasMarks") },
  { keys: ["i"], shown: "I", does: "Invert the film", run: ({ toggle }) => toggle("isInverted") },
  { keys: ["?"], shown: "?", does: "This list", run: ({ showKeys }) => showKeys() },
];

export const SHORTCUTS = [...EDITING, ...CLICKING, ...LOOKING];

/** The keys of each tool. While it is open, no other key does anything. */
const KEYS_OF: Record<Tool["kind"], Shortcut[]> = {
  select: [...EDITING, ...LOOKING],
  place: [...EDITING, ...LOOKING],
  drag: [CANCEL],
  calibrate: [...CLICKING, ...LOOKING],
  measure: [...CLICKING, ...LOOKING],
};

const PUNCTUATION: Record<string, string> = { Period: ".", Comma: "," };

/** On a layout of another script, a key counts as what a Latin layout has in its place. */
function nameOf({ key, code, ctrlKey, metaKey }: Key) {
  const inItsPlace = PUNCTUATION[code] ?? code.replace(/^(Key|Digit)/, "");
  return (
    (ctrlKey || metaKey ? "ctrl+" : "") + (/^[ -~]+$/.test(key) ? key : inItsPlace).toLowerCase()
  );
}

/** Give a key to the open tool, and tell whether it is one of the page's. */
export function pressKey(event: Key, controls: Controls): boolean {
  const isPressed = ({ keys }: Shortcut) => keys.includes(nameOf(event));
  KEYS_OF[controls.review.tool.kind].find(isPressed)?.run(controls, event);
  return SHORTCUTS.some(isPressed);
}

export function handleKey(event: KeyboardEvent, controls: Controls) {
  const target = event.target as Element;
  const isTyping =
    target.matches("input:not([type=checkbox]), select, textarea") && event.key !== "Escape";
  const pressesAButton = event.key === "Enter" && target.matches("button, summary");
  const isBehindADialog = document.querySelector("dialog[open]");
  if (event.altKey || isTyping || pressesAButton || isBehindADialog) return;
  if (pressKey(event, controls)) event.preventDefault();
}
