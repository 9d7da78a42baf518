import assert from "node:assert/strict";
import { test } from "node:test";
import { SHORTCUTS } from "../src/keys";
import { statusOf } from "../src/landmarks";
import type { Input } from "../src/tools";
import type { Edit } from "../src/types";
import { FILM, landmark, opened, summary } from "./fakes";

const UNDO = { key: "z", ctrlKey: true };
const OPENERS: Input[] = [
  { type: "toggle", kind: "measure" },
  { type: "toggle", kind: "calibrate" },
  { type: "press", landmark: FILM.landmarks[1]! },
];

test("no key changes a film while measuring, calibrating or dragging", async () => {
  for (const opener of OPENERS)
    for (const name of SHORTCUTS.flatMap(({ keys }) => keys)) {
      const { server, review, press } = await opened();
      await press(".", "ArrowLeft", "f", "ArrowLeft", UNDO);
      const before = server.saved.length;
      review.use(opener);
      await press({ key: name.replace("ctrl+", ""), ctrlKey: name.startsWith("ctrl+") });
      assert.equal(server.saved.length, before, `${name} after ${JSON.stringify(opener)}`);
    }
});

test("a point without a position is neither nudged nor accepted into a label", async () => {
  const { server, review, press } = await opened();
  const [proposed, , waiting] = FILM.landmarks.map((it) => ({ ...it, isToPlace: true }));
  server.film = { ...FILM, landmarks: [waiting!, proposed!] };
  await review.refresh();
  await press("f", "ArrowLeft", "a");
  assert.equal(server.saved.length, 0);
  await press({ key: "A", shiftKey: true });
  assert.deepEqual(server.saved, [
    { kind: "landmark", name: "S", before: null, after: { x: 300, y: 300, seen: true } },
  ]);
});

/** A film with proposals for Ba and Cm, of which another film has only Cm, and a learned G. */
const withProposals = () =>
  opened({
    optional: ["Ba", "Cm"],
    others: [summary("b", { reviewed: true, unplaced: ["Ba"] })],
    film: {
      ...FILM,
      summary: summary("a", { unplaced: ["Ba", "Cm"] }),
      landmarks: [
        landmark("N", 700, 280, { review: true }),
        ...["Ba", "Cm"].map((name) => ({ ...landmark(name, 5, 5), isToPlace: true })),
        landmark("G", 9, 9, { review: true, origin: "learned" }),
      ],
    },
  });
const subjects = (edits: Edit[]) => edits.map((it) => ("name" in it ? it.name : it.kind));

test("accepting all takes the proposals in use and the learned points, and no others", async () => {
  const { server, press } = await withProposals();
  await press({ key: "A", shiftKey: true }, "Enter");
  assert.deepEqual(subjects(server.saved), ["Cm", "G", "reviewed"]);
});

test("Enter stops once at a forgotten point, and accepts none", async () => {
  const { server, review, press } = await withProposals();
  await press("Enter");
  assert.deepEqual([server.saved, review.landmark?.name], [[], "Cm"]);
  await press("Enter");
  assert.deepEqual(subjects(server.saved), ["reviewed"]);
  assert.deepEqual(
    review.film?.landmarks.map((it) => statusOf(it, review.film!)),
    ["sure", "proposed", "proposed", "flagged"],
  );
});

test("Ctrl+Z takes back a click of the open tool", async () => {
  const { review, press } = await opened();
  await press("m");
  review.use({ type: "release", at: [5, 5], slip: 4 });
  await press(UNDO);
  assert.deepEqual(review.tool, { kind: "measure", clicks: [] });
});

test("A once too often takes no acceptance back", async () => {
  const { server, press } = await opened();
  await press("f", "a", "a", "f", "a", "f", "a", "f", "a");
  assert.deepEqual(server.saved, [{ kind: "accepted", name: "N", before: false, after: true }]);
});

test("keys work on a Russian layout", async () => {
  const { server, review, press } = await opened();
  await press({ key: "ю", code: "Period" }, { key: "г", code: "KeyU" });
  assert.equal(review.landmark?.placement?.seen, false);
  await press({ key: "я", code: "KeyZ", ctrlKey: true });
  assert.deepEqual(server.film, FILM);
});

test("a click after marking a landmark as unseen does not place it", async () => {
  const { server, review, press } = await opened();
  await press(".", "u");
  review.use({ type: "release", at: [5, 5], slip: 4 });
  await press("Shift");
  assert.equal(server.saved.length, 1);
});

test("a landmark off the film cannot be marked as seen, and the page says why", async () => {
  const { server, review, press } = await opened();
  await press(",", "u");
  assert.match(review.error ?? "", /Me lies off the film. If you can see it, click/);
  assert.deepEqual([server.saved, review.tool.kind], [[], "place"]);
});

test("a name and a note are undone in one step", async () => {
  const { server, review, press } = await opened();
  await review.describe(FILM, { ...FILM.patient, name: "Ann" }, "Braces");
  assert.deepEqual([server.film.patient.name, server.film.note], ["Ann", "Braces"]);
  await press(UNDO);
  assert.deepEqual(server.film, FILM);
});

test("edits wait for a server that has stopped, and no notice outlives that", async () => {
  const { server, review, press } = await opened();
  server.isDown = true;
  await press(".", "ArrowLeft", "Enter");
  await review.refresh();
  assert.deepEqual([review.outbox.state, review.batch.offline], ["unsaved", "Stopped."]);
  server.isDown = false;
  await review.poll();
  await review.batch.settled();
  assert.deepEqual(
    server.saved.map(({ kind }) => kind),
    ["landmark", "reviewed"],
  );
  assert.deepEqual([review.outbox.problem, review.batch.offline, review.error], [null, null, null]);
});
