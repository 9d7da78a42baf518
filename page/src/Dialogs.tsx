import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { SHORTCUTS } from "./keys";
import type { Review } from "./review";
import type { Film } from "./types";

export type DialogName = "keys" | "patient" | "analyses" | "refusals";

interface Props {
  review: Review;
  onClose: () => void;
}

export function Dialogs({ name, ...props }: Props & { name: DialogName | null }) {
  const { film } = props.review;
  if (name === "keys") return <Keys {...props} />;
  if (name === "refusals") return <Refusals {...props} />;
  if (name === "patient" && film) return <PatientForm {...props} film={film} />;
  return name === "analyses" && film ? <Analyses {...props} film={film} /> : null;
}

function Dialog(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} onClose={props.onClose} aria-label={props.title}>
      <h2>{props.title}</h2>
      {props.children}
    </dialog>
  );
}

function Keys({ onClose }: Props) {
  return (
    <Dialog title="Keys" onClose={onClose}>
      <table>
        <tbody>
          {SHORTCUTS.map(({ shown, does }) => (
            <tr key={shown}>
              <td>
                <kbd>{shown}</kbd>
              </td>
              <td>{does}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <button onClick={onClose}>Close</button>
    </Dialog>
  );
}

function Refusals({ review, onClose }: Props) {
  return (
    <Dialog title="Refused files" onClose={onClose}>
      <ul>
        {review.overview.refusals.map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
      <p class="hint">Mend them, and start cjl review again. Your work so far is kept.</p>
      <button onClick={onClose}>Close</button>
    </Dialog>
  );
}

function Analyses({ review, film, onClose }: Props & { film: Film }) {
  const shown = film.shownAnalyses;
  const [isBusy, setIsBusy] = useState(false);
  const toggle = (name: string) =>
    review.showAnalyses(film.analyses.filter((it) => shown.includes(it) !== (it === name)));
  const useForAll = () => {
    setIsBusy(true);
    void review.showAnalysesOnAllFilms().then(onClose);
  };
  return (
    <Dialog title="Analyses on the page and in the PDF" onClose={onClose}>
      {film.analyses.map((name) => (
        <label key={name}>
          <input
            type="checkbox"
            checked={shown.includes(name)}
            disabled={shown.length === 1 && shown[0] === name}
            onChange={() => toggle(name)}
          />
          {name}
        </label>
      ))}
      <div class="buttons">
        <button onClick={onClose}>Only this film</button>
        <button class="primary" disabled={isBusy} onClick={useForAll}>
          Use for all films
        </button>
      </div>
    </Dialog>
  );
}

function PatientForm({ review, film, onClose }: Props & { film: Film }) {
  const [opened] = useState(film);
  const [problem, setProblem] = useState<string | null>(null);
  const { name, id, sex, age, birth_date, date } = opened.patient;

  const save = async (form: FormData) => {
    const text = (key: string) => (form.get(key) as string).trim() || null;
    const patient = {
      name: text("name"),
      id: text("id"),
      sex: text("sex"),
      age: text("age") === null ? null : Number(text("age")),
      birth_date: text("birth_date"),
      date: text("date"),
    };
    review.dismissError();
    const refusal = await review.describe(opened, patient, text("note") ?? "");
    setProblem(refusal);
    if (!refusal) return onClose();
    review.dismissError();
  };
  const submit = (event: Event) => {
    event.preventDefault();
    void save(new FormData(event.currentTarget as HTMLFormElement));
  };
  // A browser must not offer one patient's name for the next.
  return (
    <Dialog title="Patient and note" onClose={onClose}>
      <form class="fields" onSubmit={submit} autocomplete="off">
        <label>
          Name <input name="name" dir="auto" maxLength={120} defaultValue={name ?? ""} />
        </label>
        <label>
          ID <input name="id" maxLength={120} defaultValue={id ?? ""} />
        </label>
        <label>
          Sex
          <select name="sex">
            {["", "female", "male", "other"].map((it) => (
              <option key={it} selected={it === sex}>
                {it}
              </option>
            ))}
          </select>
        </label>
        <label>
          Birth date{" "}
          <input name="birth_date" type="date" max="9999-12-31" defaultValue={birth_date ?? ""} />
        </label>
        <label>
          Date of film <input name="date" type="date" max="9999-12-31" defaultValue={date ?? ""} />
        </label>
        <label>
          Or age in years{" "}
          <input name="age" type="number" min={0} max={124} step="any" defaultValue={age ?? ""} />
        </label>
        <label>
          Note{" "}
          <textarea name="note" dir="auto" rows={3} maxLength={500} defaultValue={opened.note} />
        </label>
        {problem && (
          <p role="alert" class="unseen">
            {problem}
          </p>
        )}
        <div class="buttons">
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button class="primary">Save</button>
        </div>
      </form>
    </Dialog>
  );
}
