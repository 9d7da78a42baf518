// Generated from cjl_mm/review/messages.py by `make page`.

export type Point = [x: number, y: number];

/** Where a landmark lies, and whether it can be seen there. */
export interface Placement {
  x: number;
  y: number;
  seen: boolean;
}

/** The half axes of a landmark's uncertainty, and their turn in degrees. */
export interface Ellipse {
  major: number;
  minor: number;
  angle: number;
}

/** The model's own point. `review` flags it as uncertain. */
export interface ModelPoint {
  x: number;
  y: number;
  seen: boolean;
  origin: string;
  review: boolean;
  accepted: boolean;
  ellipse: Ellipse | null;
}

/** A landmark, whose `placement` is null while the point is the model's own. */
export interface Landmark {
  name: string;
  title: string;
  definition: string;
  isToPlace: boolean;
  model: ModelPoint;
  placement: Placement | null;
}

/** Two marks on a film, and the millimetres between them. */
export interface Ruler {
  start: Point;
  end: Point;
  mm: number;
}

/** A patient's details, under the names that a record gives them. */
export interface Patient {
  name: string | null;
  id: string | null;
  sex: string | null;
  age: number | null;
  birth_date: string | null;
  date: string | null;
}

/** A film's entry in the list, with the counts of its points in each state. */
export interface Summary {
  id: string;
  name: string;
  patientName: string | null;
  patientId: string | null;
  date: string | null;
  size: Point;
  hasScale: boolean;
  reviewed: boolean;
  rejected: boolean;
  flagged: number;
  unseen: number;
  corrected: number;
  unplaced: string[];
  guesses: string[];
}

/** What has been learned of the landmarks to place. Each `round` brings new proposals. */
export interface Learning {
  round: number;
  films: number;
  isBusy: boolean;
  moved: string;
  canTrain: boolean;
}

/** A distance or an angle between landmarks, which every film is to have. */
export interface NewMeasurement {
  name: string;
  landmarks: string[];
}

/** The whole batch. */
export interface Overview {
  folder: string;
  addedFolder: string;
  films: Summary[];
  waiting: number;
  refusals: string[];
  passedOver: string[];
  furtherColumns: string[];
  learning: Learning | null;
  optional: string[];
  isCephalometric: boolean;
}

/** A measurement in words, with the lines that define it and their dashed extensions. */
export interface Row {
  analysis: string;
  name: string;
  meaning: string;
  value: string;
  interval: string;
  norm: string;
  deviation: number | null;
  deviationInterval: Point | null;
  reading: string;
  source: string;
  standIn: string;
  grade: string;
  reason: string;
  hasNorm: boolean;
  lines: Point[][];
  guides: Point[][];
}

/** A sentence of the summary, and the value, the norm and the source behind it. */
export interface Sentence {
  text: string;
  grade: string;
  basis: string;
}

/** A topic of the summary. */
export interface Topic {
  topic: string;
  sentences: Sentence[];
}

/** A traced outline. One that a person has hidden has no parts. */
export interface Outline {
  name: string;
  hidden: boolean;
  parts: Point[][];
}

/** All that the page shows of a film. */
export interface Film {
  summary: Summary;
  width: number;
  height: number;
  aspect: number;
  spacing: Point | null;
  scale: string;
  ruler: Ruler | null;
  calibration: Ruler | null;
  warnings: string[];
  awaitsConfirmation: boolean;
  landmarks: Landmark[];
  planes: Point[][];
  outlines: Outline[];
  patient: Patient;
  patientConflict: Patient | null;
  note: string;
  analyses: string[];
  shownAnalyses: string[];
  topics: Topic[];
  rows: Row[];
  legend: string;
}

/** Place a landmark, or with null go back to the model's point. */
export interface LandmarkEdit {
  kind: "landmark";
  name: string;
  before: Placement | null;
  after: Placement | null;
}

/** Say that a flagged point is right where it lies. */
export interface AcceptedEdit {
  kind: "accepted";
  name: string;
  before: boolean;
  after: boolean;
}

/** Hide an outline that is wrong, on the page and in every picture. */
export interface OutlineEdit {
  kind: "outline";
  name: string;
  before: boolean;
  after: boolean;
}

/** Calibrate the film, or with null take that back. */
export interface CalibrationEdit {
  kind: "calibration";
  before: Ruler | null;
  after: Ruler | null;
}

/** Give the patient's details. */
export interface PatientEdit {
  kind: "patient";
  before: Patient;
  after: Patient;
}

/** Write the film's note. */
export interface NoteEdit {
  kind: "note";
  before: string;
  after: string;
}

/** Choose the analyses that the page and the PDF show. */
export interface AnalysesEdit {
  kind: "analyses";
  before: string[];
  after: string[];
}

/** Say that an image which seems stretched or foreign can be measured. */
export interface ShapeEdit {
  kind: "shape";
  before: boolean;
  after: boolean;
}

/** Mark the film as reviewed, or take that back. */
export interface ReviewedEdit {
  kind: "reviewed";
  before: boolean;
  after: boolean;
}

/** Set the film aside as unfit. */
export interface RejectedEdit {
  kind: "rejected";
  before: boolean;
  after: boolean;
}

export type Edit =
  | LandmarkEdit
  | AcceptedEdit
  | OutlineEdit
  | CalibrationEdit
  | PatientEdit
  | NoteEdit
  | AnalysesEdit
  | ShapeEdit
  | ReviewedEdit
  | RejectedEdit;
