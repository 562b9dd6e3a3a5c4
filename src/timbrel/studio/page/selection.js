// The selected examples, and what can be done with them: move and remove.

import { change } from "./changes.js";
import { byId, fill, icon, iconButton, make } from "./dom.js";
import { count } from "./format.js";
import { emit, on, state } from "./server.js";
import { measures } from "./sounds.js";
import { named } from "./theme.js";

export const selected = new Set();

export function select(ids) {
  selected.clear();
  for (const id of ids) selected.add(id);
  emit("selection");
}

export const move = (ids, label) => change("examples/move", { ids, label });

/** A menu of labels that acts when one is chosen. */
export const labelMenu = (title, labels, act) =>
  make("select", {
    "aria-label": title,
    onchange: ({ target }) => act(target.value),
    // On a closed menu, an arrow key would choose the first label at once.
    onkeydown: (event) => {
      if (!event.key.startsWith("Arrow") || !event.target.showPicker) return;
      event.preventDefault();
      event.target.showPicker();
    },
  },
    make("option", { value: "", disabled: true, selected: true }, `${title}…`),
    labels.map((label) => make("option", { value: label }, label)));

function render() {
  const examples = state.library.examples.filter(({ id }) => selected.has(id));
  byId("selection").hidden = !examples.length;
  if (!examples.length) return;
  const ids = examples.map(({ id }) => id);
  const only = examples.length === 1 && examples[0];
  const others = state.library.labels.filter((label) => label !== only.label);
  const text = only ? (measures.get(only.sound)?.error ?? only.name) : count(ids.length, "example");
  fill(byId("selection"),
    only && named(only.label),
    make("span", { class: "cut muted spacer", title: text }, text),
    labelMenu("Move to", others, (label) => move(ids, label)),
    make("button", { onclick: () => change("examples/remove", { ids }) }, icon("trash"), "Remove"),
    iconButton("close", "Clear the selection", () => select([])));
}

on("selection library", render);
