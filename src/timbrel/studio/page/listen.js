// Listen: the label in large type, and the confidence bars.

import { byId, fill, icon, make } from "./dom.js";
import { duration, percent } from "./format.js";
import { listen, stopMicrophone } from "./microphone.js";
import { on, post, state } from "./server.js";
import { colourOf, UNKNOWN } from "./theme.js";

const MOST_BARS = 7;
// A short sound stays for long enough to be read.
const LINGER_MS = 1500;
const TOGETHER_S = 0.05;
const listening = () => state.microphone.mode === "listen";
let sounding = [];
let idling;

/** Takes the labels that are sounding, or else some words. */
function show(labels, detail) {
  const isIdle = typeof labels === "string";
  fill(byId("now-label"), isIdle ? labels : labels.flatMap((label, index) =>
    [index > 0 && " + ", make("span", { "--colour": colourOf(label) }, label)]));
  byId("now-label").className = isIdle ? "idle" : labels.length > 1 ? "several" : "";
  byId("now-detail").textContent = detail;
}

function showBars(chances = {}) {
  const labels = state.model?.labels ?? [];
  const chance = (label) => (Object.hasOwn(chances, label) ? chances[label] : 0);
  const likeliest = labels.toSorted((a, b) => chance(b) - chance(a)).slice(0, MOST_BARS);
  fill(byId("bars"), labels.filter((label) => likeliest.includes(label)).flatMap((label) => [
    make("span", { class: "cut" }, label),
    make("progress", { value: chance(label), "aria-label": label, "--colour": colourOf(label) }),
    make("span", { class: "share" }, percent(chance(label))),
  ]));
}

function showEvents(events) {
  const { label, nearest, confidence, start, decided, probabilities } = events.at(-1);
  const detail = label === UNKNOWN
    ? `Not a taught sound${nearest ? `. Closest: ${nearest}` : ""}`
    : `${percent(confidence)} sure, ${duration(decided - start)} after it began`;
  show([...new Set(events.map((event) => event.label))], detail);
  showBars(probabilities);
}

function renderButton() {
  fill(byId("listen-button"),
    listening() ? [icon("stop"), "Stop listening"] : [icon("microphone"), "Start listening"]);
  byId("listen-button").className = listening() ? "live" : "primary";
}

function goIdle() {
  if (!listening()) show("Not listening", "The microphone is off.");
  else if (state.microphone.note) show("Hearing nothing", "The notice below says why.");
  else show("Listening…", "Make one of your sounds.");
  showBars();
}

let shownState;
on("microphone", ({ mode, note }) => {
  if (shownState === (shownState = `${mode} ${note ?? ""}`)) return;
  sounding = [];
  goIdle();
  renderButton();
});
on("model", () => showBars());
on("event", (event) => {
  clearTimeout(idling);
  if (event.kind === "start") {
    sounding.push(event);
    return showEvents(sounding);
  }
  sounding = sounding.filter(({ label, start }) => label !== event.label || start !== event.start);
  // After a clap in the rain, it is still raining. Hits that came together are read together.
  if (!sounding.length) idling = setTimeout(goIdle, LINGER_MS);
  else if (sounding.some(({ start }) => Math.abs(start - event.start) > TOGETHER_S)) showEvents(sounding);
});
on("settings", ({ strictness }) => {
  byId("strictness").value = strictness;
  byId("strictness-value").textContent = strictness.toFixed(2);
});
byId("listen-button").addEventListener("click", () => (listening() ? stopMicrophone() : listen()));
byId("strictness").addEventListener("change", ({ target }) => post("settings", { strictness: target.valueAsNumber }));
goIdle();
renderButton();
