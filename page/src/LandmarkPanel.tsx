import { placeOf, statusOf } from "./landmarks";
import { Magnifier } from "./Magnifier";
import type { Review } from "./review";
import type { Film, Landmark, Point } from "./types";

const STATUS_TEXT = {
  sure: "The model's point",
  flagged: "Uncertain: check it",
  accepted: "Accepted where the model put it",
  corrected: "Corrected",
  unseen: "Unseen: what depends on it is withheld",
};

const SIGNS = { sure: "", flagged: " ■", accepted: " ✓", corrected: " ◆", unseen: " ○" };

interface Props {
  review: Review;
  film: Film;
  aim: Point | null;
  filter: string;
}

export function LandmarkPanel({ review, film, aim, filter }: Props) {
  const { landmark } = review;
  const place = landmark && placeOf(landmark);
  const at: Point | null = review.tool ? aim : place ? (aim ?? [place.x, place.y]) : null;
  return (
    <section class="landmarks" aria-label="Landmarks">
      <div class="card">
        {at && <Magnifier film={film} image={review.image} at={at} filter={filter} />}
        {landmark && <About review={review} film={film} landmark={landmark} />}
        {!landmark && !at && (
          <p class="hint">
            Drag a point to correct it. <kbd>F</kbd> goes to the next that needs a look, and{" "}
            <kbd>Enter</kbd> marks the film as reviewed.
          </p>
        )}
      </div>
      <div class="chips">
        {film.landmarks.map((it) => (
          <button
            key={it.name}
            class={statusOf(it, film)}
            aria-pressed={it.name === review.selected}
            title={`${it.title}. ${STATUS_TEXT[statusOf(it, film)]}`}
            onClick={() => review.select(it.name)}
          >
            {it.name}
            <span aria-hidden="true">{SIGNS[statusOf(it, film)]}</span>
          </button>
        ))}
      </div>
    </section>
  );
}

function About({ review, film, landmark }: { review: Review; film: Film; landmark: Landmark }) {
  const [status, { x, y, seen }] = [statusOf(landmark, film), placeOf(landmark)];
  const [mmX, mmY] = film.spacing ?? [0, 0];
  const moved = Math.hypot((x - landmark.model.x) * mmX, (y - landmark.model.y) * mmY);
  return (
    <div class="about">
      <h2>
        {landmark.name} <small>{landmark.title}</small>
      </h2>
      <p>{landmark.definition}</p>
      <p class={status}>
        {STATUS_TEXT[status]}
        {status === "corrected" && moved > 0 && ` by ${moved.toFixed(1)} mm`}
      </p>
      <div>
        {(status === "flagged" || status === "accepted") && (
          <button
            aria-pressed={status === "accepted"}
            onClick={() => review.toggleAccepted()}
            title="A"
          >
            Accept
          </button>
        )}
        <button onClick={() => review.toggleSeen()} title="U">
          {seen ? "Mark unseen" : "Mark seen"}
        </button>
        {landmark.placement && (
          <button onClick={() => review.restore()} title="Backspace">
            Restore
          </button>
        )}
      </div>
    </div>
  );
}
