// Correct: the sounds just heard, to replay and to file under the right label.

import { change } from "./changes.js";
import { byId, iconButton, make, roveFocus } from "./dom.js";
import { count, percent } from "./format.js";
import { labelMenu } from "./selection.js";
import { on, post, state } from "./server.js";
import { play, waveform } from "./sounds.js";
import { BACKGROUND, colourOf, named, UNKNOWN } from "./theme.js";

// With more labels than this, the likeliest get a button and the rest a menu.
const MOST_BUTTONS = 6;
const LIKELIEST = 3;

const list = byId("recent");
const rows = new Map();
let aiming = false;

const file = (id, label) => change("recent/file", { id, label });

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

/** The click of a mouse is a sound too: while the pointer is over the list, no row comes or goes. */
function render() {
  const ids = new Set(state.recent.map(({ id }) => id));
  for (const [id, node] of rows) {
    if (!ids.has(id) && node.contains(document.activeElement)) {
      (node.nextSibling?.firstChild ?? byId("listen-button")).focus({ preventScroll: true });
    }
    node.inert = !ids.has(id);
    if (node.inert && !aiming) (node.remove(), rows.delete(id));
  }
  const fresh = state.recent.filter(({ id }) => !rows.has(id));
  const held = aiming && rows.size > 0 ? fresh.length : 0;
  byId("recent-hint").textContent = held
    ? `${count(held, "new sound")}: move the pointer off the list.`
    : "Wrong? Click the right label to keep the sound as an example.";
  for (const sound of held ? [] : fresh) {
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

list.addEventListener("pointerenter", () => (aiming = true));
list.addEventListener("pointerleave", () => ((aiming = false), render()));
roveFocus(list);
render();
