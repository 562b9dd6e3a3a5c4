// The confusion matrix. Each cell lists and plays its clips.

import { fill, make } from "./dom.js";
import { count } from "./format.js";
import { move } from "./selection.js";
import { on, state } from "./server.js";
import { exampleTile } from "./sounds.js";
import { named } from "./theme.js";

const MOST_CLIPS = 100;
// With more labels, the columns are narrow and their names stand upright.
const MOST_ACROSS = 5;
let chosen = null;
on("model", () => (chosen = null));

function clipList(model, [truth, heard]) {
  const sounds = new Set(model.held_out
    .filter(([, label, given]) => label === truth && given === heard).map(([sound]) => sound));
  const examples = state.library.examples.filter(({ sound }) => sounds.has(sound));
  const missing = sounds.size - Math.min(examples.length, MOST_CLIPS);
  const now = new Map(state.library.renamed).get(heard) ?? heard;
  const row = (example) => make("li", { class: "row" },
    exampleTile(example),
    make("span", { class: "cut spacer", title: example.name }, example.name),
    example.label !== now && state.library.labels.includes(now) && make("button",
      { class: "quiet", title: `Move to ${now}`, onclick: () => move([example.id], now) },
      "Refile"));
  return [
    make("h3", { class: "cut" }, truth === heard ? `${truth}, named right` : `${truth}, heard as ${heard}`),
    make("ul", {}, examples.slice(0, MOST_CLIPS).map(row)),
    missing > 0 && make("p", { class: "muted hint" }, `${count(missing, "more clip")} not shown.`),
  ];
}

export function confusionCard(model) {
  const { labels, confusion } = model;
  const clips = make("div", { class: "cell-clips" }, chosen
    ? clipList(model, chosen)
    : make("p", { class: "muted" },
      "Each row is what you taught, and each column what Timbrel heard. " +
      "Choose a cell to play its clips."));

  const cell = (row, column) => {
    const number = confusion[row][column];
    const pair = [labels[row], labels[column]];
    return make("td", {}, number > 0 && make("button", {
      class: row === column ? "good" : "bad",
      "--share": number / confusion[row].reduce((sum, each) => sum + each),
      "aria-label": `${pair[0]} heard as ${pair[1]}: ${number}`,
      "aria-pressed": pair[0] === chosen?.[0] && pair[1] === chosen?.[1],
      "data-key": `cell ${row} ${column}`,
      onclick: ({ currentTarget }) => {
        chosen = pair;
        table.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
        currentTarget.setAttribute("aria-pressed", true);
        fill(clips, clipList(model, pair));
      },
    }, String(number)));
  };
  const table = make("table", { class: labels.length > MOST_ACROSS ? "many" : null },
    make("thead", {}, make("tr", {},
      make("th"),
      labels.map((label) =>
        make("th", { scope: "col", title: label }, make("span", { class: "cut" }, label))))),
    make("tbody", {}, labels.map((label, row) => make("tr", {},
      make("th", { scope: "row" }, named(label)),
      labels.map((_, column) => cell(row, column))))));

  return make("div", { class: "card" },
    make("h2", {}, "Confusion matrix"),
    make("div", { class: "confusion" }, make("div", { class: "matrix" }, table), clips));
}
