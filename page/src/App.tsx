import { useEffect, useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";
import { CalibrationBar } from "./CalibrationBar";
import { FilmList } from "./FilmList";
import { Help } from "./Help";
import { handleKey } from "./keys";
import { LandmarkPanel } from "./LandmarkPanel";
import { Measurements } from "./Measurements";
import type { Review } from "./review";
import { Toolbar } from "./Toolbar";
import type { Point } from "./types";
import { DEFAULT_LOOK, filterOf, ViewControls } from "./ViewControls";
import { Viewer } from "./viewer";

export function App({ review }: { review: Review }) {
  const [, repaint] = useReducer((count: number) => count + 1, 0);
  const [look, setLook] = useState(DEFAULT_LOOK);
  const [aim, setAim] = useState<Point | null>(null);
  const [hasHelp, setHasHelp] = useState(false);
  const [viewer, setViewer] = useState<Viewer | null>(null);
  const canvas = useRef<HTMLDivElement>(null);
  const { film, selected, clicks, outbox } = review;
  const message = outbox.problem ?? review.error;

  useLayoutEffect(() => {
    const viewer = new Viewer(canvas.current!, review);
    const toggleMarks = () => setLook((old) => ({ ...old, hasMarks: !old.hasMarks }));
    const controls = { review, viewer, toggleMarks, toggleHelp: () => setHasHelp((old) => !old) };
    review.onChange = () => repaint(undefined);
    viewer.onAim = setAim;
    setViewer(viewer);
    addEventListener("keydown", (event) => handleKey(event, controls));
    addEventListener("click", returnKeysToTheFilm);
  }, [review]);

  useLayoutEffect(() => {
    const scene = film && { film, selected, clicks, layers: look.layers };
    viewer?.show(review.image, scene, filterOf(look), look.hasMarks);
  });

  // The ruler lies outside the landmarks' frame.
  useEffect(() => void (clicks && viewer?.fitWholeFilm()), [Boolean(clicks)]);

  return (
    <>
      <Toolbar review={review} onHelp={() => setHasHelp(true)} />
      <FilmList
        films={review.films}
        position={review.position}
        troubled={review.troubled}
        onOpen={review.open}
      />
      <main>
        <div ref={canvas} id="film" class={clicks ? "aiming" : ""} />
        {!film && !review.error && <p class="loading">Opening the film…</p>}
        <div class="notices">
          {!look.hasMarks && <p class="notice">The marks are hidden. H shows them.</p>}
          {message && (
            <p role="alert" class="notice error">
              {message}{" "}
              {outbox.state === "unsaved" ? (
                <button onClick={() => review.saveAgain()}>Save again</button>
              ) : (
                <button onClick={() => review.dismissError()}>Dismiss</button>
              )}
            </p>
          )}
          {clicks && <CalibrationBar review={review} clicks={clicks} />}
        </div>
        <ViewControls look={look} onLook={setLook} viewer={viewer} />
      </main>
      <aside>
        {film && <LandmarkPanel review={review} film={film} aim={aim} filter={filterOf(look)} />}
        {film && <Measurements film={film} onConfirmShape={review.confirmShape} />}
      </aside>
      <Help isOpen={hasHelp} onClose={() => setHasHelp(false)} />
    </>
  );
}

/** After a mouse click, Enter and the arrows act on the film and not on what was clicked. */
function returnKeysToTheFilm(event: MouseEvent) {
  const focused = document.activeElement;
  const isControl = focused?.matches("button, summary, [type=range], [type=checkbox]");
  if (event.detail > 0 && isControl) (focused as HTMLElement).blur();
}
