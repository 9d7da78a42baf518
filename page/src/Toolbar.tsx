import type { DialogName } from "./Dialogs";
import { patientOf, seriesOf, stemOf } from "./films";
import type { Review } from "./review";
import { takesClicks } from "./tools";

const STATES = { saved: "Saved", saving: "Saving…", unsaved: "Not saved" };

interface Props {
  review: Review;
  onDialog: (name: DialogName) => void;
}

export function Toolbar({ review, onDialog }: Props) {
  const { film, outbox, batch, tool } = review;
  const { history } = outbox;
  const recorded = batch.find(review.id);
  const canEdit = film && !takesClicks(tool);
  const canCompare = recorded && !recorded.rejected && seriesOf(recorded, batch.films).length > 1;
  const downloadReport = () =>
    recorded && review.download(`films/${recorded.id}/report`, `${stemOf(recorded)}.report.pdf`);
  const invitation = batch.overview?.isCephalometric ? "Add patient or note" : "Add details";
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
        <bdi>{(recorded && patientOf(recorded)) ?? invitation}</bdi>
      </button>
      <span role="status">{film && STATES[outbox.state]}</span>
      <button disabled={!canEdit || !history.done.length} onClick={review.undo} title="Ctrl+Z">
        Undo
      </button>
      <button disabled={!canEdit || !history.undone.length} onClick={review.redo} title="Ctrl+Y">
        Redo
      </button>
      <button
        disabled={!film}
        aria-pressed={tool.kind === "calibrate"}
        onClick={() => review.use({ type: "toggle", kind: "calibrate" })}
        title="C"
      >
        Calibrate
      </button>
      <button
        disabled={!film}
        aria-pressed={tool.kind === "measure"}
        onClick={() => review.use({ type: "toggle", kind: "measure" })}
        title="M"
      >
        Measure
      </button>
      <button disabled={!film} onClick={() => void downloadReport()} title="This film's report">
        PDF
      </button>
      {canCompare && (
        <button disabled={!film} onClick={() => onDialog("comparison")} title="Before and after">
          Compare
        </button>
      )}
      <button disabled={!recorded} onClick={() => onDialog("sheet")} title="A row for every film">
        Sheet
      </button>
      <button onClick={() => onDialog("keys")} title="?">
        Keys
      </button>
      <button
        disabled={!canEdit || recorded?.rejected}
        onClick={once(() => review.finish("rejected"))}
        title="Withhold this film's values, and never learn from it"
      >
        Reject
      </button>
      {recorded?.rejected ? (
        <button
          disabled={!canEdit}
          class="main"
          onClick={once(() => review.mark("rejected", false))}
        >
          Rejected ✕ Reopen
        </button>
      ) : recorded?.reviewed ? (
        <button
          disabled={!canEdit}
          class="main"
          onClick={once(() => review.mark("reviewed", false))}
        >
          Reviewed ✓ Reopen
        </button>
      ) : (
        <button
          disabled={!canEdit}
          class="main primary"
          onClick={once(() => review.finish("reviewed"))}
          title="Enter"
        >
          Reviewed, next
        </button>
      )}
    </header>
  );
}
