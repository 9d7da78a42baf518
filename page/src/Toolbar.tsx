import type { Review } from "./review";

export function Toolbar({ review, onHelp }: { review: Review; onHelp: () => void }) {
  const { film, history } = review;
  const status = review.isSaving ? "Saving…" : review.error ? "" : "Saved";
  return (
    <header>
      <span class="brand">cjl review</span>
      <h1>{review.films[review.position]?.name}</h1>
      <span role="status">{film && status}</span>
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
      {film?.summary.reviewed ? (
        <button class="main" onClick={() => review.setReviewed(false)}>
          Reviewed ✓ Reopen
        </button>
      ) : (
        <button class="main primary" onClick={() => void review.accept()} title="Enter">
          Reviewed, next
        </button>
      )}
    </header>
  );
}
