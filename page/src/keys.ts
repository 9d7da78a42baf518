import type { Review } from "./review";
import type { Viewer } from "./viewer";

export interface Controls {
  review: Review;
  viewer: Viewer;
  toggle: (setting: "hasMarks" | "isInverted") => void;
  showKeys: () => void;
}

interface Shortcut {
  /** As `nameOf` gives them. */
  keys: string[];
  shown: string;
  does: string;
  run: (controls: Controls, event: KeyboardEvent) => unknown;
}

const ARROWS: Record<string, [number, number]> = {
  arrowleft: [-1, 0],
  arrowright: [1, 0],
  arrowup: [0, -1],
  arrowdown: [0, 1],
};

function nudge({ review }: Controls, event: KeyboardEvent) {
  const [[right, down], steps] = [ARROWS[nameOf(event)] ?? [0, 0], event.shiftKey ? 10 : 1];
  review.nudge(right * steps, down * steps);
}

// prettier-ignore
export const SHORTCUTS: Shortcut[] = [
  { keys: ["enter"], shown: "Enter", does: "Mark as reviewed, and open the next film",
    run: ({ review }, event) => event.repeat || review.finish("reviewed") },
  { keys: ["n", "pagedown"], shown: "N", does: "Next film", run: ({ review }) => review.turn(1) },
  { keys: ["p", "pageup"], shown: "P", does: "Previous film", run: ({ review }) => review.turn(-1) },
  { keys: ["f"], shown: "F", does: "Next flagged or unseen landmark", run: ({ review }) => review.selectNext(1, true) },
  { keys: ["."], shown: ".", does: "Next landmark", run: ({ review }) => review.selectNext(1) },
  { keys: [","], shown: ",", does: "Previous landmark", run: ({ review }) => review.selectNext(-1) },
  { keys: Object.keys(ARROWS), shown: "← ↑ ↓ →", does: "Nudge by about 0.1 mm; with Shift, 1 mm", run: nudge },
  { keys: ["a"], shown: "A", does: "Accept a flagged landmark where it lies", run: ({ review }) => review.toggleAccepted() },
  { keys: ["u"], shown: "U", does: "Mark the landmark as unseen, or as seen", run: ({ review }) => review.toggleSeen() },
  { keys: ["backspace", "delete"], shown: "Backspace", does: "Go back to the model's point", run: ({ review }) => review.restore() },
  { keys: ["ctrl+z"], shown: "Ctrl+Z", does: "Undo; with Shift, redo",
    run: ({ review }, event) => (event.shiftKey ? review.redo() : review.undo()) },
  { keys: ["ctrl+y"], shown: "Ctrl+Y", does: "Redo", run: ({ review }) => review.redo() },
  { keys: ["c"], shown: "C", does: "Calibrate on the ruler", run: ({ review }) => review.toggleTool("calibrate") },
  { keys: ["m"], shown: "M", does: "Measure a distance or an angle", run: ({ review }) => review.toggleTool("measure") },
  { keys: ["escape"], shown: "Esc", does: "Cancel, or deselect", run: ({ review }) => review.toggleTool(null) },
  { keys: ["+", "="], shown: "+", does: "Zoom in, as the wheel does", run: ({ viewer }) => viewer.zoomBy(1.3) },
  { keys: ["-"], shown: "−", does: "Zoom out", run: ({ viewer }) => viewer.zoomBy(1 / 1.3) },
  { keys: ["0"], shown: "0", does: "Fit the landmarks", run: ({ viewer }) => viewer.fit() },
  { keys: ["h"], shown: "H", does: "Hide or show all marks", run: ({ toggle }) => toggle("hasMarks") },
  { keys: ["i"], shown: "I", does: "Invert the film", run: ({ toggle }) => toggle("isInverted") },
  { keys: ["?"], shown: "?", does: "This list", run: ({ showKeys }) => showKeys() },
];

const nameOf = (event: KeyboardEvent) =>
  (event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key.toLowerCase();

export function handleKey(event: KeyboardEvent, controls: Controls) {
  const [name, target] = [nameOf(event), event.target as Element];
  const isTyping =
    target.matches("input:not([type=checkbox]), select, textarea") && name !== "escape";
  const pressesAButton = name === "enter" && target.matches("button, summary");
  const isBehindADialog = document.querySelector("dialog[open]");
  const shortcut = SHORTCUTS.find(({ keys }) => keys.includes(name));
  if (!shortcut || event.altKey || isTyping || pressesAButton || isBehindADialog) return;
  event.preventDefault();
  if (!controls.viewer.isDragging) shortcut.run(controls, event);
}
