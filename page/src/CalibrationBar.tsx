import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Review } from "./review";
import type { Point } from "./types";

export function CalibrationBar({ review, clicks }: { review: Review; clicks: Point[] }) {
  const [text, setText] = useState("");
  const field = useRef<HTMLInputElement>(null);
  const mm = Number(text.replace(",", ".").replace(/mm\s*$/i, ""));
  useLayoutEffect(() => {
    setText("");
    field.current?.focus();
  }, [clicks]);

  const apply = (event: Event) => {
    event.preventDefault();
    if (mm > 0) review.calibrate(mm);
  };
  return (
    <form class="notice" onSubmit={apply}>
      {clicks.length === 0 && "Click a mark on the ruler. The wheel zooms."}
      {clicks.length === 1 && "Click a second mark, as far from the first as you can."}
      {clicks.length === 2 && (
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
      )}
      {review.film?.calibration && (
        <button type="button" onClick={() => review.calibrate(null)}>
          Remove calibration
        </button>
      )}
      <button type="button" onClick={() => review.setCalibrating(false)}>
        Cancel
      </button>
    </form>
  );
}
