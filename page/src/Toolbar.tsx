import type { DialogName } from "./Dialogs";
import type { Review } from "./review";

const STATES = { saved: "Saved", saving: "Saving…", unsaved: "Not saved" };

interface Props {
  review: Review;
  onDialog: (name: DialogName) => void;
}

export function Toolbar({ review, onDialog }: Props) {
  const { film, outbox } = review;
  const { history } = outbox;
  const recorded = review.films[review.position];
  // The second click of a double click would fall on the next film, or reopen this one.
  const once = (act: () => unknown) => (event: MouseEvent) => event.detail < 2 && act();
  return (
    <header>
      <span class="brand">cjl review</span>
      <h1>{recorded?.name}</h1>
      <button
        class="patient"
        disabled={!film}
        onClick={() => onDialog("patient")}
        title="Patient and note"
      >
        <bdi>{recorded?.patient ?? "Add patient or note"}</bdi>
      </button>
      <span role="status">{film && STATES[outbox.state]}</span>
      <button disabled={!history.done.length} onClick={review.undo} title="Ctrl+Z">
        Undo
      </button>
      <button disabled={!history.undone.length} onClick={review.redo} title="Ctrl+Y">
        Redo
      </button>
      <button
        aria-pressed={review.tool?.kind === "calibrate"}
        onClick={() => review.toggleTool("calibrate")}
        title="C"
      >
        Calibrate
      </button>
      <button
        aria-pressed={review.tool?.kind === "measure"}
        onClick={() => review.toggleTool("measure")}
        title="M"
      >
        Measure
      </button>
      <button onClick={() => void review.download("report")} title="This film's report">
        PDF
      </button>
      <button onClick={() => void review.download("sheet")} title="A row for every film">
        Sheet
      </button>
      <button onClick={() => onDialog("keys")} title="?">
        Keys
      </button>
      <button
        disabled={recorded?.rejected}
        onClick={once(() => review.finish("rejected"))}
        title="Withhold this film's values, and never learn from it"
      >
        Reject
      </button>
      {recorded?.rejected ? (
        <button class="main" onClick={once(() => review.mark("rejected", false))}>
          Rejected ✕ Reopen
        </button>
      ) : recorded?.reviewed ? (
        <button class="main" onClick={once(() => review.mark("reviewed", false))}>
          Reviewed ✓ Reopen
        </button>
      ) : (
        <button class="main primary" onClick={once(() => review.finish("reviewed"))} title="Enter">
          Reviewed, next
        </button>
      )}
    </header>
  );
}
