// What the server sends and takes: see cjl_mm/review. Positions are in the film's pixels.

export type Point = [x: number, y: number];

export interface Placement {
  x: number;
  y: number;
  seen: boolean;
}

export interface Landmark {
  name: string;
  title: string;
  definition: string;
  model: Placement & {
    review: boolean;
    accepted: boolean;
    ellipse: { major: number; minor: number; angle: number } | null;
  };
  /** Null while the point is the model's own. */
  placement: Placement | null;
}

export interface Ruler {
  start: Point;
  end: Point;
  mm: number;
}

export interface Patient {
  name: string | null;
  id: string | null;
  sex: string | null;
  age: number | null;
  birth_date: string | null;
  date: string | null;
}

export interface Overview {
  folder: string;
  refusals: string[];
}

export interface Summary {
  name: string;
  patient: string | null;
  reviewed: boolean;
  rejected: boolean;
  flagged: number;
  unseen: number;
  corrected: number;
}

export interface Row {
  analysis: string;
  name: string;
  meaning: string;
  value: string;
  interval: string;
  norm: string;
  deviation: number | null;
  reading: string;
  source: string;
  stand_in: string;
  /** The lines that define it, and their extensions and perpendiculars. */
  lines: Point[][];
  guides: Point[][];
}

export interface Film {
  summary: Summary;
  width: number;
  height: number;
  /** A pixel's height over its width. */
  aspect: number;
  spacing: Point | null;
  isLifeSize: boolean;
  scale: string;
  ruler: Ruler | null;
  calibration: Ruler | null;
  warnings: string[];
  seemsStretched: boolean;
  landmarks: Landmark[];
  planes: Point[][];
  contours: Point[][];
  patient: Patient;
  note: string;
  analyses: string[];
  shownAnalyses: string[];
  findings: { topic: string; text: string }[];
  rows: Row[];
  legend: string;
}

export type Edit =
  | { kind: "landmark"; name: string; before: Placement | null; after: Placement | null }
  | { kind: "calibration"; before: Ruler | null; after: Ruler | null }
  | { kind: "accepted"; name: string; before: boolean; after: boolean }
  | { kind: "patient"; before: Patient; after: Patient }
  | { kind: "note"; before: string; after: string }
  | { kind: "analyses"; before: string[]; after: string[] }
  | { kind: "shape"; before: boolean; after: boolean }
  | { kind: "reviewed" | "rejected"; before: boolean; after: boolean };
