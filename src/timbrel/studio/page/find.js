// Find: the moments of a recording that are most like a label, to accept or reject.

import { change } from "./changes.js";
import { acceptDrops, byId, callout, chooseFiles, fill, icon, make, noteItems } from "./dom.js";
import { clock } from "./format.js";
import { on, post, state, upload } from "./server.js";
import { BANDS, shade } from "./shades.js";
import { play } from "./sounds.js";
import { BACKGROUND } from "./theme.js";

const MOST_EXAMPLES = 100;
const KEYS = { a: true, r: false };

const menus = Object.fromEntries(["label", "example", "recording"].map((name) => [name, byId(`find-${name}`)]));
const results = byId("matches");
let sending = null;

function setOptions(menu, options, chosen = menu.value) {
  fill(menu, options.map(([value, text]) => make("option", { value, selected: value === chosen }, text)));
}

function renderMenus() {
  if (state.tab !== "find" || !state.library) return;
  const { labels, examples } = state.library;
  const taught = labels.filter((label) => label !== BACKGROUND && examples.some((one) => one.label === label));
  setOptions(menus.label, taught.map((label) => [label, label]), menus.label.value || state.finding.label);
  const own = examples.filter(({ label }) => label === menus.label.value).slice(0, MOST_EXAMPLES);
  setOptions(menus.example, [["", "All its examples"], ...own.map(({ id, name }) => [id, name])]);
  setOptions(menus.recording, [["", state.recordings.length ? "All recordings" : "No recording yet"], ...state.recordings]);
  byId("find-button").disabled = !taught.length || !state.recordings.length;
}

const search = () =>
  post("find", Object.fromEntries(Object.entries(menus).map(([name, menu]) => [name, menu.value])));

async function addRecordings(files) {
  for (const file of files) {
    const progress = (bytes) => {
      sending = { stage: `Reading ${file.name}`, done: bytes, total: file.size };
      render();
    };
    await upload("recordings", file, {}, { progress });
  }
  sending = null;
  render();
}

function picture(shades) {
  const bytes = atob(shades);
  const width = Math.max(bytes.length / BANDS, 1);
  const image = new ImageData(width, BANDS);
  for (let at = 0; at < bytes.length; at++) {
    const [frame, band] = [Math.floor(at / BANDS), at % BANDS];
    image.data.set(shade(bytes.charCodeAt(at) / 255), 4 * ((BANDS - 1 - band) * width + frame));
  }
  const canvas = make("canvas", { width, height: BANDS });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

const pictureButtons = () => [...results.querySelectorAll(".tile")];

/** Answered matches stay where they are, and the next one is played. */
async function answer(match, accept, { goOn }) {
  if (match.answer || !(await change("find/answer", { id: match.id, accept }))) return;
  const { matches = [] } = state.finding;
  const open = matches.filter(({ id, answer }) => !answer && id !== match.id);
  if (!open.length) return search();
  const next = open.find(({ score }) => score <= match.score) ?? open[0];
  if (goOn) pictureButtons()[matches.indexOf(next)].focus(), document.activeElement.click();
}

function press(event, match, index) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (step) pictureButtons()[index + step]?.focus();
  else if (key === "s") search();
  else if (Object.hasOwn(KEYS, key)) answer(match, KEYS[key], { goOn: true });
}

const card = (match, index) =>
  make("li", { class: `card match ${match.answer ?? ""}` },
    make("button", {
      class: "tile",
      "data-key": match.id,
      "aria-label": `Play match ${index + 1}`,
      tabindex: index ? -1 : 0,
      onclick: ({ currentTarget }) => play(`find/matches/${match.id}`, currentTarget),
      onkeydown: (event) => press(event, match, index),
    }, picture(match.shades)),
    make("div", { class: "row hint" },
      make("span", { class: "cut spacer muted", title: match.name }, `${clock(match.start)} ${match.name}`),
      make("b", { title: "Score" }, match.score.toFixed(2))),
    make("div", { class: "row answers" }, match.answer
      ? make("b", {}, match.answer === "accepted" ? "Accepted" : "Rejected")
      : Object.entries(KEYS).map(([key, accept]) =>
        make("button", { tabindex: -1, onclick: () => answer(match, accept, { goOn: false }) },
          accept ? "Accept" : "Reject", make("kbd", {}, key.toUpperCase())))));

let wasSearching = false;
function render() {
  const { stage, done, total, error, matches, label, notes } = sending ?? state.finding;
  fill(byId("find-status"), matches
    ? [make("p", { class: "muted" }, matches.length
      ? `Accepting files a match under ${label}, and rejecting under ${BACKGROUND}. Space plays. ` +
        "Press S, or answer them all, to search again with your answers."
      : "Nothing is left to find there."), make("ul", { class: "notes" }, noteItems(notes))]
    : make("div", { class: "empty" }, stage
      ? [make("h2", {}, stage), make("progress", { value: total ? done / total : null, "aria-label": stage }),
        !sending && make("button", { "data-key": "stop", onclick: () => post("find/stop") }, "Stop")]
      : [make("h2", {}, "Find more like this"),
        make("p", {}, "Choose a label with at least one example, and drop in recordings of any length. " +
          "Timbrel lists the moments that are most like it."),
        error && callout(error)]));
  fill(results, (matches ?? []).map(card));
  const isTyping = document.activeElement.matches("select, input");
  if (wasSearching && !stage && !isTyping) (pictureButtons()[0] ?? byId("find-button")).focus();
  wasSearching = Boolean(stage) && !sending;
}

byId("find-button").addEventListener("click", search);
byId("find-add").prepend(icon("upload"));
byId("find-add").addEventListener("click", () => chooseFiles(addRecordings, { multiple: true }));
menus.label.addEventListener("change", renderMenus);
acceptDrops(byId("find"), (dropped) => addRecordings([...dropped.files]));
on("library recordings tab", renderMenus);
on("finding", render);
render();
