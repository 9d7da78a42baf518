import type { Review } from "./review";

const STATES = { saved: "Saved", saving: "Saving…", unsaved: "Not saved" };

export function Toolbar({ review, onHelp }: { review: Review; onHelp: () => void }) {
  const { film, outbox } = review;
  const { history } = outbox;
  // The second click of a double click would fall on the next film, or reopen this one.
  const once = (act: () => unknown) => (event: MouseEvent) => event.detail < 2 && act();
  return (
    <header>
      <span class="brand">cjl review</span>
      <h1>{review.films[review.position]?.name}</h1>
      <span role="status">{film && STATES[outbox.state]}</span>
      <button disabled={!history.done.length} onClick={review.undo} title="Ctrl+Z">
        Undo
      </button>
      <button disabled={!history.undone.length} onClick={review.redo} title="Ctrl+Y">
        Redo
      </button>
      <button
        aria-pressed={Boolean(review.clicks)}
        onClick={() => review.setCalibrating(!review.clicks)}
        title="C"
      >
        Calibrate
      </button>
      <button onClick={() => void review.download("report")} title="This film's report">
        PDF
      </button>
      <button onClick={() => void review.download("sheet")} title="A row for every film">
        Sheet
      </button>
      <button onClick={onHelp} title="?">
        Keys
      </button>
      {review.films[review.position]?.reviewed ? (
        <button class="main" onClick={once(() => review.setReviewed(false))}>
          Reviewed ✓ Reopen
        </button>
      ) : (
        <button class="main primary" onClick={once(() => review.accept())} title="Enter">
          Reviewed, next
        </button>
      )}
    </header>
  );
}
