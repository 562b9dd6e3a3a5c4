// Listen: the label in large type, and the confidence bars.

import { byId, fill, icon, make } from "./dom.js";
import { duration, percent } from "./format.js";
import { listen, stopMicrophone } from "./microphone.js";
import { on, state } from "./server.js";
import { colourOf, UNKNOWN } from "./theme.js";

const MOST_BARS = 7;
const listening = () => state.microphone.mode === "listen";
let sounding = [];

function show(label, detail, colour) {
  byId("now-label").textContent = label;
  byId("now-label").className = colour ? "" : "idle";
  byId("now-label").style.setProperty("--colour", colour ?? "");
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

function showEvent({ label, nearest, confidence, start, decided, probabilities }) {
  const detail = label === UNKNOWN
    ? `Not a taught sound${nearest ? `. Closest: ${nearest}` : ""}`
    : `${percent(confidence)} sure, ${duration(decided - start)} after it began`;
  show(label, detail, colourOf(label));
  showBars(probabilities);
}

function renderButton() {
  fill(byId("listen-button"),
    listening() ? [icon("stop"), "Stop listening"] : [icon("microphone"), "Start listening"]);
  byId("listen-button").className = listening() ? "live" : "primary";
}

function reset() {
  sounding = [];
  if (listening()) show("Listening…", "Make one of your sounds.");
  else show("Not listening", "The microphone is off.");
  showBars();
  renderButton();
}

let wasListening = false;
on("microphone", () => {
  if (wasListening !== listening()) reset();
  wasListening = listening();
});
on("model", () => showBars());
on("event", (event) => {
  if (event.kind === "start") {
    sounding.push(event);
    return showEvent(event);
  }
  sounding = sounding.filter(({ label, start }) => label !== event.label || start !== event.start);
  // After a clap in the rain, it is still raining.
  if (sounding.length) showEvent(sounding.at(-1));
});
byId("listen-button").addEventListener("click", () => (listening() ? stopMicrophone() : listen()));
byId("strictness").addEventListener("change", () => listening() && listen());
reset();
