// What lies over the film: the tool in hand, errors, and what to do next.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Review } from "./review";
import { measured, type Tool } from "./tools";
import type { Film } from "./types";

export function Notices({ review, hasMarks }: { review: Review; hasMarks: boolean }) {
  const { film, outbox, tool } = review;
  const message = outbox.problem ?? review.error;
  return (
    <div class="notices">
      {!hasMarks && <p class="notice">The marks are hidden. H shows them.</p>}
      {review.isPlacing && (
        <p class="notice">If you can see {review.selected}, click where it belongs.</p>
      )}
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
      {tool?.kind === "calibrate" && <Calibration review={review} tool={tool} />}
      {tool?.kind === "measure" && film && <FreeMeasure review={review} tool={tool} film={film} />}
      {review.isFinished && <Finished review={review} />}
    </div>
  );
}

function Calibration({ review, tool }: { review: Review; tool: Tool }) {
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
      {count === 1 && "Click a second mark, as far from the first as you can."}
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
      <button type="button" onClick={() => review.toggleTool(null)}>
        Cancel
      </button>
    </form>
  );
}

function FreeMeasure({ review, tool, film }: { review: Review; tool: Tool; film: Film }) {
  const text = measured(tool, film);
  return (
    <p class="notice">
      {text ? (
        <strong>{text}</strong>
      ) : (
        "Click two points for a distance, three for an angle, or four for two lines."
      )}
      <button disabled={!tool.clicks.length} onClick={() => review.setClicks([])}>
        Clear
      </button>
      <button onClick={() => review.toggleTool(null)}>Done</button>
    </p>
  );
}

function Finished({ review }: { review: Review }) {
  const [isHidden, setIsHidden] = useState(false);
  const { folder } = review.overview;
  const quoted = /^[\w./\\:-]+$/.test(folder) ? folder : `"${folder}"`;
  if (isHidden) return null;
  return (
    <div class="notice finished">
      <h2>All films are done, and saved</h2>
      <p>Press Ctrl+C in the terminal to end the review. Then, for a PDF of each film:</p>
      <code>cjl report {quoted} --out reports</code>
      <p>And to let the model learn where you put the landmarks:</p>
      <code>cjl adapt {quoted} --out our_model</code>
      <button onClick={() => setIsHidden(true)}>Close</button>
    </div>
  );
}
