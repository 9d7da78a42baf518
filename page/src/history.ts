import type { Edit, Film } from "./types";

const reversed = (edit: Edit) => ({ ...edit, before: edit.after, after: edit.before }) as Edit;

const subjectOf = (edit: Edit) => (edit.kind === "landmark" ? `landmark ${edit.name}` : edit.kind);

export const changeTheSame = (one: Edit, other: Edit) => subjectOf(one) === subjectOf(other);

/** One edit that does the work of two, if both move the same landmark. */
export function joined(first: Edit | undefined, second: Edit): Edit | null {
  const isSame =
    first?.kind === "landmark" && second.kind === "landmark" && first.name === second.name;
  return isSame ? { ...first, after: second.after } : null;
}

/** The film as it will be after an edit, but for what only the server can work out. */
export function applied(film: Film, edit: Edit): Film {
  if (edit.kind === "calibration") return { ...film, calibration: edit.after };
  if (edit.kind === "shape") return { ...film, seemsStretched: !edit.after };
  if (edit.kind === "reviewed")
    return { ...film, summary: { ...film.summary, reviewed: edit.after } };
  const landmarks = film.landmarks.map((it) =>
    it.name === edit.name ? { ...it, placement: edit.after } : it,
  );
  return { ...film, landmarks };
}

/** One film's edits, for undo and redo. */
export class History {
  done: Edit[] = [];
  undone: Edit[] = [];

  /** With `continues`, a run of nudges is undone in one step. */
  record(edit: Edit, continues: boolean) {
    const whole = continues ? joined(this.done.at(-1), edit) : null;
    if (whole) this.done.pop();
    this.done.push(whole ?? edit);
    this.undone.length = 0;
  }

  /** Drop a refused edit. After a conflict, no step of its landmark can be taken back either. */
  forget(edit: Edit, isConflict: boolean) {
    const isAlike = (other: Edit) => changeTheSame(edit, other);
    const last = this.done.filter(isAlike).at(-1);
    this.done = this.done.filter((it) => (isConflict ? !isAlike(it) : it !== last));
    this.undone = this.undone.filter((it) => !isAlike(it));
  }

  undo = () => move(this.done, this.undone);
  redo = () => move(this.undone, this.done);
}

function move(from: Edit[], to: Edit[]): Edit | undefined {
  const last = from.pop();
  if (last) to.push(reversed(last));
  return last && reversed(last);
}
