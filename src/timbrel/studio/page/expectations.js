// What to expect of each label live, and what strictness does to that.

import { fill, make } from "./dom.js";
import { duration, percent } from "./format.js";
import { post, state } from "./server.js";
import { named } from "./theme.js";

const cell = (value, format) => make("td", {}, value == null ? "–" : format(value));

export function expectationsCard({ labels, delay_ms, by_strictness }) {
  const steps = Object.keys(by_strictness).toSorted();
  const chosen = state.settings.strictness;
  const nearest = steps.toSorted((a, b) => Math.abs(a - chosen) - Math.abs(b - chosen))[0];
  const heading = (step) => make("th", { scope: "colgroup", colspan: 2 },
    make("button", {
      class: "quiet",
      title: "Listen at this strictness",
      "data-key": `strictness ${step}`,
      "aria-pressed": step === nearest,
      onclick: () => post("settings", { strictness: Number(step) }),
    }, `Strictness ${step}`));
  const table = make("table");
  fill(table,
    make("thead", {},
      make("tr", {}, make("th"), make("th"), steps.map(heading)),
      make("tr", { class: "muted hint" }, make("th"), make("th", {}, "Delay"),
        steps.flatMap(() => [make("th", {}, "Found"), make("th", {}, "False/h")]))),
    make("tbody", {}, labels.map((label) => make("tr", {},
      make("td", {}, named(label)),
      cell(delay_ms[label], (ms) => duration(ms / 1000)),
      steps.flatMap((step) => [
        cell(by_strictness[step].found[label], percent),
        cell(by_strictness[step].false_per_hour[label], (rate) => String(Math.round(rate))),
      ])))));
  return make("div", { class: "card" },
    make("h2", {}, "What to expect live"),
    make("p", { class: "muted hint" }, "The share of held-out sounds found in simulated rooms, and false " +
      "events an hour on six minutes of generated everyday sound. Your room will differ."),
    make("div", { class: "expectations" }, table));
}
