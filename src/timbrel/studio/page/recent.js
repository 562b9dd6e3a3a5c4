// Correct: the sounds just heard, to replay and to file under the right label.

import { byId, iconButton, make, toast } from "./dom.js";
import { percent } from "./format.js";
import { labelMenu } from "./selection.js";
import { on, post, state } from "./server.js";
import { play, waveform } from "./sounds.js";
import { BACKGROUND, colourOf, named, UNKNOWN } from "./theme.js";

// With more labels than this, the likeliest get a button and the rest a menu.
const MOST_BUTTONS = 6;
const LIKELIEST = 3;
const AIMING_MS = 2000;

const list = byId("recent");
const rows = new Map();
let aiming = null;

async function file(id, label) {
  if (await post("recent/file", { id, label })) toast(`Filed under ${label}. Retrain to use it.`);
}

function choices({ id, probabilities }) {
  const labels = state.library.labels.filter((label) => label !== BACKGROUND);
  const many = labels.length > MOST_BUTTONS;
  const chance = (label) => Number(probabilities[label]) || 0;
  const shown = many ? labels.toSorted((a, b) => chance(b) - chance(a)).slice(0, LIKELIEST) : labels;
  return make("div", { class: "choices" },
    [...shown, BACKGROUND].map((label) => make("button", {
      "aria-label": `File under ${label}`,
      title: `File under ${label}`,
      "--colour": colourOf(label),
      onclick: () => file(id, label),
    }, make("span", { class: "cut" }, label))),
    many && labelMenu("Other", labels, (label) => file(id, label)));
}

const row = (sound) =>
  make("li", { class: "row" },
    make("button", {
      class: "tile",
      "aria-label": `Replay ${sound.label}`,
      "--colour": colourOf(sound.label),
      onclick: ({ currentTarget }) => play(`recent/${sound.id}`, currentTarget),
    }, waveform(sound.peaks)),
    named(sound.label),
    make("span", { class: "muted hint" }, sound.label !== UNKNOWN && percent(sound.confidence)),
    choices(sound),
    iconButton("close", "Forget this sound", () => post("recent/forget", { id: sound.id })));

function render() {
  const ids = new Set(state.recent.map(({ id }) => id));
  for (const [id, node] of rows) {
    if (ids.has(id)) continue;
    if (node.contains(document.activeElement)) node.nextSibling?.firstChild.focus();
    node.remove();
    rows.delete(id);
  }
  // The click of a mouse is a sound too: rows must not move from under the pointer.
  if (aiming) return;
  for (const sound of state.recent.filter(({ id }) => !rows.has(id))) {
    rows.set(sound.id, row(sound));
    list.prepend(rows.get(sound.id));
  }
}

let labelsShown = "";
on("library", ({ labels }) => {
  if (labelsShown === JSON.stringify(labels)) return;
  labelsShown = JSON.stringify(labels);
  for (const sound of state.recent) {
    rows.get(sound.id)?.querySelector(".choices").replaceWith(choices(sound));
  }
});
on("recent", render);

function stopAiming() {
  clearTimeout(aiming);
  aiming = null;
  render();
}
list.addEventListener("pointerleave", stopAiming);
list.addEventListener("pointermove", () => {
  clearTimeout(aiming);
  aiming = setTimeout(stopAiming, AIMING_MS);
});
