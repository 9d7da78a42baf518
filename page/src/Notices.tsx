// The bar below the film: the open tool, errors, and what to do next. It covers nothing.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { DialogName } from "./Dialogs";
import { alikeTo, isOpen } from "./films";
import { isGuess, isWaiting, statusOf } from "./landmarks";
import { measured } from "./measuring";
import type { Review } from "./review";
import { AcceptAll, HeldBack, KeepMeasure } from "./Teaching";
import type { ClickTool } from "./tools";
import type { Film } from "./types";

interface Props {
  review: Review;
  hasMarks: boolean;
  onDialog: (name: DialogName) => void;
}

export function Notices(props: Props) {
  const { film, work } = props.review;
  return (
    <div class="notices">
      <Trouble review={props.review} />
      {work.length > 0 && (
        <p class="notice">
          <progress /> {work.at(-1)}
        </p>
      )}
      {film && <NextStep {...props} film={film} />}
    </div>
  );
}

function Trouble({ review }: { review: Review }) {
  const { outbox, batch } = review;
  const message = outbox.problem ?? batch.offline ?? review.error;
  if (!message) return null;
  return (
    <p role="alert" class="notice error">
      {message}
      {outbox.state === "unsaved" ? (
        <button onClick={() => review.saveAgain()}>Save again</button>
      ) : (
        message !== batch.offline && <button onClick={() => review.dismissError()}>Dismiss</button>
      )}
    </p>
  );
}

function NextStep({ review, film, hasMarks, onDialog }: Props & { film: Film }) {
  const { tool, batch, offeredRuler: ruler } = review;
  const alike = film.calibration ? alikeTo(film.summary, batch.films).length : 0;
  if (tool.kind === "calibrate") return <Calibration review={review} tool={tool} />;
  if (tool.kind === "measure") return <FreeMeasure review={review} tool={tool} film={film} />;
  if (review.isHeldBack && review.unfinished.length && isOpen(film.summary))
    return <HeldBack review={review} />;
  if (tool.kind === "place" && review.awaitsFirstProposals)
    return (
      <p class="notice">
        <progress /> Learning from your points. Proposals will appear in a few seconds.
      </p>
    );
  if (tool.kind === "place" && review.landmark && isWaiting(review.landmark))
    return (
      <p class="notice">Click where {tool.name} belongs. U marks it as unseen, and Esc stops.</p>
    );
  if (tool.kind === "place")
    return <p class="notice">If you can see {tool.name}, click where it belongs. Esc cancels.</p>;
  if (!hasMarks) return <p class="notice">The marks are hidden. H shows them.</p>;
  if (film.patientConflict)
    return (
      <p class="notice flagged">
        The patients table differs from what was typed for this film.
        <button onClick={() => onDialog("patient")}>Settle it</button>
      </p>
    );
  const proposed = film.landmarks.filter((it) => statusOf(it, film) === "proposed");
  if (review.acceptable.length)
    return (
      <p class="notice proposed">
        {review.acceptable.some(isGuess)
          ? "The learned points marked ■ are uncertain. Each is a label once you accept or move it."
          : "The points marked ◇ are proposals. Each counts once you accept or move it."}
        <AcceptAll review={review} />
      </p>
    );
  if (proposed.length && batch.unused.length === batch.overview?.optional.length)
    return (
      <p class="notice proposed">
        The points marked ◇ are proposals. Drag each that you need, or select it and press A.
      </p>
    );
  if (ruler && isOpen(film.summary))
    return (
      <p class="notice">
        This film has no scale yet, but its ruler could be read.
        <button onClick={() => review.use({ type: "ruler", ruler })}>Check the ruler</button>
      </p>
    );
  if (alike)
    return (
      <p class="notice">
        {alike} more {alike > 1 ? "films" : "film"} of this size without a scale. From the same
        device?
        <button onClick={() => review.shareCalibration()}>Use this calibration</button>
      </p>
    );
  if (!batch.isFinished) return null;
  return (
    <p class="notice corrected">
      All films are done, and saved.
      <button onClick={() => onDialog("finished")}>What next?</button>
    </p>
  );
}

function Calibration({ review, tool }: { review: Review; tool: ClickTool }) {
  const [text, setText] = useState("");
  const field = useRef<HTMLInputElement>(null);
  const mm = Number(text.replace(",", ".").replace(/mm\s*$/i, ""));
  const count = tool.clicks.length;
  useLayoutEffect(() => {
    setText(String(tool.mm ?? ""));
    field.current?.focus();
  }, [tool]);

  const apply = (event: Event) => {
    event.preventDefault();
    if (mm > 0) review.calibrate(mm);
  };
  return (
    <form class="notice" onSubmit={apply}>
      {count === 0 && "Click a mark on the ruler. The wheel zooms."}
      {count === 1 && "Click a second mark, far from the first."}
      {count === 2 ? (
        <>
          <label>
            Distance in mm
            <input
              ref={field}
              inputMode="decimal"
              size={5}
              value={text}
              onInput={(event) => setText(event.currentTarget.value)}
            />
          </label>
          <button class="primary" disabled={!(mm > 0)}>
            Apply
          </button>
          {text && !(mm > 0) && "Type millimetres, such as 40."}
        </>
      ) : (
        <button type="button" onClick={() => void review.readRuler()}>
          Read the ruler
        </button>
      )}
      {review.film?.calibration && (
        <button type="button" onClick={() => review.calibrate(null)}>
          Remove calibration
        </button>
      )}
      <button type="button" onClick={() => review.use({ type: "cancel" })}>
        Cancel
      </button>
    </form>
  );
}

function FreeMeasure({ review, tool, film }: { review: Review; tool: ClickTool; film: Film }) {
  const text = measured(tool.clicks, film);
  return (
    <div class="notice">
      {text ? (
        <strong>{text}</strong>
      ) : (
        "Click two points for a distance, three for an angle, or four for two lines."
      )}
      {text.endsWith("px") && "Calibrate the film for millimetres."}
      <KeepMeasure review={review} tool={tool} film={film} />
      <button disabled={!tool.clicks.length} onClick={() => review.use({ type: "clear" })}>
        Clear
      </button>
      <button onClick={() => review.use({ type: "cancel" })}>Done</button>
    </div>
  );
}
