// The review view: a field's queue, the answers given, and learning as they come.

import { get, pause, turns } from "./api.js";
import {
  $,
  button,
  fill,
  h,
  hint,
  key,
  labelled,
  message,
  notice,
  options,
  showDialog,
} from "./dom.js";
import { capital, count } from "./format.js";
import { giveLabels, inSteadyOrder } from "./labels.js";
import { play } from "./player.js";
import { reviewCard } from "./review_card.js";
import { reviewReport } from "./review_report.js";
import { on, state } from "./state.js";

const KINDS = [
  ["", "All"],
  ["suggestion", "Suggestions"],
  ["doubt", "Doubtful"],
  ["worth", "Worth labelling"],
];
const stage = h("div.stage", { tabIndex: -1 });
const report = h("aside.report", { "aria-label": "What Timbrel has learned" });
const tally = h("p.hint", { role: "status" });
const fields = h("select", { "aria-label": "Field", onchange: () => open(fields.value) });
const [refreshTurn, showTurn] = [turns(), turns()];

let field = "genre";
let kind = "";
let review = null;
let question = null;
let cardKeys = {};
let steps = []; // the answers and skips in this field, each with its way back
let busy = false;

function waiting() {
  const passed = new Set(steps.map((step) => step.question.id));
  return (review?.queue ?? []).filter(
    (asked) => !passed.has(asked.id) && (!kind || asked.kind === kind),
  );
}

/** Fetches the queue and the report, and again until the learning has caught up. */
async function refresh() {
  const isLatest = refreshTurn();
  while (isLatest() && state.view === "review") {
    const found = await get("review", { field });
    if (!isLatest()) return;
    review = found;
    inSteadyOrder(field, review.labels);
    fill(report, reviewReport(review));
    if (!question) show(waiting()[0]);
    if (!review.learning) return;
    await pause(400);
  }
}

function nothingToAsk() {
  if (!review || review.learning) return notice("Choosing what to ask", h("span.spinner"));
  const skipped = steps.filter((step) => !step.takeBack).length;
  function again() {
    steps = steps.filter((step) => step.takeBack);
    show(waiting()[0]);
  }
  return notice(
    "Nothing left to review",
    h(
      "p",
      {},
      review.reason
        ? message(review.reason)
        : "Try another field, or start one of your own: energy, season, dinner party.",
    ),
    h(
      "div.actions",
      {},
      skipped > 0 && button("", again, `Hear the ${skipped} skipped again`),
      steps.length > 0 && button("", undo, "Undo", key("U")),
    ),
  );
}

async function show(asked) {
  const isLatest = showTurn();
  [question, cardKeys] = [asked, {}];
  const answered = steps.filter((step) => step.takeBack).length;
  fill(tally, answered > 0 && `${count(answered, "track")} labelled. Your files are not changed.`);
  if (!asked) return fill(stage, nothingToAsk());
  const track = await get(`tracks/${asked.id}`);
  if (!isLatest()) return;
  const card = reviewCard(field, asked, track, {
    answer: (labels) => answer(asked, labels),
    skip: () => skip(asked),
    undo: steps.length ? undo : null,
  });
  if (stage.contains(document.activeElement)) stage.focus();
  fill(stage, card.element);
  cardKeys = card.keys;
  const { seconds } = await get(`tracks/${asked.id}/typical`);
  if (isLatest() && state.view === "review") play(track, { among: [track], from: seconds });
}

/** One step at a time, so that a doubled key cannot answer for a track that was never shown. */
async function step(work) {
  if (busy) return;
  busy = true;
  try {
    show(await work());
  } finally {
    busy = false;
  }
}

function answer(asked, labels) {
  if (asked !== question) return; // a second click on a card that is on its way out
  return step(async () => {
    steps.push({ question: asked, takeBack: await giveLabels(field, labels, [asked.id]) });
    if (labels.some((label) => !inSteadyOrder(field).includes(label))) {
      review = await get("review", { field });
      inSteadyOrder(field, review.labels); // a new label gets its key on the very next card
    }
    return following(asked);
  });
}

function skip(asked) {
  if (asked !== question) return;
  return step(() => {
    steps.push({ question: asked });
    return following(asked);
  });
}

/** The kinds take turns, even though the queue starts anew each time that the field is learned. */
function following(asked) {
  const names = KINDS.slice(1).map(([name]) => name);
  const wanted = [1, 2, 3].map(
    (ahead) => names[(names.indexOf(asked.kind) + ahead) % names.length],
  );
  const left = waiting();
  return wanted.map((name) => left.find((other) => other.kind === name)).find(Boolean);
}

function undo() {
  if (!steps.length) return;
  return step(async () => {
    await steps.at(-1).takeBack?.();
    return steps.pop().question;
  });
}

function open(name) {
  [field, review, steps] = [name, null, []];
  listFields();
  fill(report);
  show(null);
  stage.focus();
  refresh();
}

function listFields() {
  fill(
    fields,
    options([...new Set([...state.library.fields, field])].map((name) => [name, capital(name)])),
  );
  fields.value = field;
}

function newField() {
  const name = h("input", {
    required: true,
    maxLength: 200,
    pattern: ".*\\S.*",
    placeholder: "energy",
  });
  function onsubmit(event) {
    event.preventDefault();
    dialog.close();
    open(name.value.trim().toLowerCase());
  }
  const dialog = showDialog(
    "A field of your own",
    hint(
      "Anything that you can hear: energy, season, dinner party. Label a few tracks, and Timbrel suggests the rest.",
    ),
    h("form.stack", { onsubmit }, labelled("Name", name), h("button.primary", {}, "Start")),
  );
}

function kindChooser() {
  const buttons = KINDS.map(([name, text]) => {
    function onclick(event) {
      kind = name;
      for (const other of buttons) other.ariaPressed = other === event.currentTarget;
      stage.focus();
      show(waiting()[0]);
    }
    return h("button", { "aria-pressed": name === kind, onclick }, text);
  });
  return h("div.segments", { role: "group", "aria-label": "Kind of question" }, buttons);
}

export const reviewKeys = () => ({ ...cardKeys, u: undo });

export function mountReview() {
  const toolbar = h("div.toolbar", {}, fields, button("", newField, "New field"), kindChooser());
  fill($("#review"), h("div.desk", {}, toolbar, h("div", {}, stage, tally), report));
  on("labels", refresh);
  on("library", listFields);
  on("theme", () => review && fill(report, reviewReport(review)));
  on("view", (view) => {
    $("#review").hidden = view !== "review";
    if (view !== "review") return;
    review = null; // labels may have been given on the map meanwhile
    listFields();
    show(null);
    stage.focus();
    refresh();
  });
}
