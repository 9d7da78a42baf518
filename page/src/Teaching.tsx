// Landmarks that the model lacks: what the server has learned, and the forms that add more.
import { useState } from "preact/hooks";
import { landmarksAt, named } from "./landmarks";
import type { Review } from "./review";
import type { ClickTool } from "./tools";
import type { Film, Learning } from "./types";

const films = (count: number) => `${count} ${count === 1 ? "film" : "films"}`;

export function Progress({ learning }: { learning: Learning }) {
  return (
    <p class="hint">
      {learning.films > 0
        ? `Learned from ${films(learning.films)}. `
        : "Each film that you mark as reviewed improves the proposals on the others. "}
      {learning.isBusy && "Learning… "}
      {learning.moved && `You moved the recent proposals by ${learning.moved} on average. `}
      {learning.canTrain && "There are enough films to train a network with cjl init."}
    </p>
  );
}

/** Proposals that nobody has used yet are not taken, so the button then names those that are. */
export function AcceptAll({ review }: { review: Review }) {
  const names = review.acceptable.map((it) => it.name);
  if (!names.length) return null;
  return (
    <button onClick={() => review.acceptAll()} title="Shift+A">
      Accept {review.batch.unused.length ? named(names) : "all"}
    </button>
  );
}

export function HeldBack({ review }: { review: Review }) {
  const names = review.unfinished.map((it) => it.name);
  return (
    <p role="alert" class="notice flagged">
      You have not placed or accepted {named(names)} on this film. Press Enter again to go on
      anyway.
      <AcceptAll review={review} />
    </p>
  );
}

export const AddLandmark = ({ review }: { review: Review }) => (
  <Naming label="New landmark" action="Add" onName={(name) => review.addLandmark(name)} />
);

/** Offered once every click of a free measurement lies on a landmark. */
export function KeepMeasure(props: { review: Review; tool: ClickTool; film: Film }) {
  const { review, tool, film } = props;
  if (tool.clicks.length < 2) return null;
  const names = landmarksAt(tool.clicks, film);
  if (!names) return <span class="hint">Click on landmarks to keep it for every film.</span>;
  return (
    <Naming
      label={`Name for ${names.join("-")}`}
      action="Keep for every film"
      onName={(name) => review.addMeasurement(name, names)}
    />
  );
}

function Naming(props: { label: string; action: string; onName: (name: string) => unknown }) {
  const [name, setName] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    (document.activeElement as HTMLElement | null)?.blur(); // the keys go back to the film
    props.onName(name);
    setName("");
  };
  return (
    <form class="naming" onSubmit={submit}>
      <input
        aria-label={props.label}
        placeholder={props.label}
        value={name}
        onInput={(event) => setName(event.currentTarget.value)}
      />
      <button disabled={!name.trim()}>{props.action}</button>
    </form>
  );
}
