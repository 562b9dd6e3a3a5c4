// Train: the button, its progress, and the report on the model.

import { confusionCard } from "./confusion.js";
import { byId, callout, fill, icon, make, noteItems } from "./dom.js";
import { expectationsCard } from "./expectations.js";
import { count, duration, percent } from "./format.js";
import { listen, recordRoom } from "./microphone.js";
import { emit, on, post, state } from "./server.js";
import { BACKGROUND } from "./theme.js";

const canTrain = () => state.library?.examples.some(({ label }) => label !== BACKGROUND);

function train() {
  // Someone who is listening or tagging is kept there: the header shows the progress.
  if (state.tab === "teach") emit("tab", "train");
  post("train");
}

function modelState() {
  if (state.training.stage) return [`${state.training.stage}…`, ""];
  if (state.training.error) return [`Training failed${state.stale ? ": the model is old" : ""}`, "bad"];
  if (!state.model) return ["No model yet", ""];
  if (state.stale) return ["Model is out of date", "warn"];
  const missing = state.model.left_out;
  return missing.length ? [`Model lacks ${missing.join(", ")}`, "warn"] : ["Model is up to date", "good"];
}

function renderProgress() {
  const { stage, done, total, error } = state.training;
  const [text, tone] = modelState();
  byId("model-state").textContent = text;
  byId("model-state").className = `badge ${tone}`;
  byId("model-state").title = error ?? text;
  byId("train-button").textContent = stage ? "Stop training" : state.model ? "Retrain" : "Train model";
  byId("train-button").disabled = !stage && !canTrain();
  byId("train-button").classList.toggle("primary", !stage && (!state.model || state.stale));
  const bar = byId("train-progress");
  bar.hidden = !stage;
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
  byId("report").classList.toggle("outgoing", Boolean(stage));
  fill(byId("training"),
    error && callout(error),
    stage && !state.model && make("div", { class: "empty" },
      make("h2", {}, "Learning your sounds"),
      make("progress", { value: total ? done / total : null, "aria-label": stage }),
      make("p", {}, stage)));
}

const figure = (title, value, note) =>
  make("div", { class: "card" },
    make("span", { class: "muted" }, title), make("b", {}, value),
    make("span", { class: "muted hint" }, note));

function figures({ labels, accuracy, held_out }, usual) {
  const { live_accuracy = null, delay_ms = {} } = usual ?? {};
  const lacking = usual ? "Too few examples to tell" : "Not measured yet";
  const delays = Object.values(delay_ms).filter((ms) => ms !== null);
  const ends = new Set([Math.min(...delays), Math.max(...delays)].map((ms) => duration(ms / 1000)));
  const untested = labels.length > 1 ? "Too few examples to test" : "Needs two labels";
  return make("div", { class: "figures" },
    accuracy === null
      ? figure("Accuracy", "–", untested)
      : figure("Accuracy", percent(accuracy), `Cross-validated on ${count(held_out.length, "clip")}`),
    delays.length
      ? figure("Expected delay", [...ends].join("–").replace(/( m?s)(–.*\1)$/, "$2"),
        "From a sound’s start to its label")
      : figure("Expected delay", "–", lacking),
    live_accuracy === null
      ? figure("Found live", "–", lacking)
      : figure("Found live", percent(live_accuracy), "In simulated rooms, over other sounds"));
}

function invitation() {
  const [title, text, action, act] = canTrain()
    ? ["Ready to train", "Timbrel learns from every example, then tests itself.", "Train now", train]
    : ["Nothing to learn from yet", "Add a label and a few examples of it first.", "Go to Teach",
      () => emit("tab", "teach")];
  return make("div", { class: "empty" }, make("h2", {}, title), make("p", {}, text),
    make("button", { class: "primary", onclick: act }, action));
}

function roomOffer() {
  if (state.library.examples.some(({ label }) => label === BACKGROUND)) return null;
  const { mode, seconds } = state.microphone;
  return make("button", { class: "room", "data-key": "room", disabled: mode === "record", onclick: recordRoom },
    icon("microphone"), seconds
      ? "Recording for a minute: talk, type and move about"
      : "Record a minute of your room, talking and typing");
}

function renderReport() {
  const { model } = state;
  document.body.classList.toggle("has-model", Boolean(model));
  if (state.tab !== "train" || !state.library) return;
  if (!model) return fill(byId("report"), !state.training.stage && invitation());
  const usual = state.by_strictness["0.5"];
  fill(byId("report"),
    state.stale && make("p", { class: "callout" },
      "The examples or the options have changed since this model was trained. Retrain it."),
    figures(model, usual),
    make("ul", { class: "notes" }, noteItems(model.notes)),
    make("div", { class: "card" },
      make("div", { class: "card-head" },
        make("h2", { class: "spacer" }, "What next"),
        make("a", { class: "button", href: "model", download: "" }, icon("download"), "Download model"),
        make("button", { onclick: () => (emit("tab", "listen"), listen()) }, icon("microphone"), "Try it")),
      make("ul", { class: "advice" },
        noteItems(model.advice.length ? model.advice : ["Nothing needs fixing. Try it live."])),
      roomOffer()),
    expectationsCard({ ...model, delay_ms: usual?.delay_ms ?? {}, by_strictness: state.by_strictness }),
    model.accuracy !== null && confusionCard(model));
}

byId("train-button").addEventListener("click", () =>
  state.training.stage ? post("train/stop") : train());
on("library model stale training", renderProgress);
on("library model stale tab by_strictness settings", renderReport);
let wasRecording = false;
on("microphone", ({ mode }) => wasRecording !== (wasRecording = mode === "record") && renderReport());

let wasTraining = false;
on("training", ({ stage }) => {
  if (wasTraining !== Boolean(stage)) renderReport();
  wasTraining = Boolean(stage);
});
