// Teach: a card for each label, with its examples.

import { addDropped, addFiles, addFolders } from "./adding.js";
import { change, undo } from "./changes.js";
import {
  acceptDrops, byId, chooseFiles, fill, icon, iconButton, make, noteItems, toast,
} from "./dom.js";
import { count } from "./format.js";
import { record, stopMicrophone } from "./microphone.js";
import { move, select, selected } from "./selection.js";
import { on, post, state } from "./server.js";
import { exampleTile, playExample } from "./sounds.js";
import { BACKGROUND, named } from "./theme.js";

// A card starts with its newest examples only, which keeps thousands of clips quick to draw.
const FIRST_TILES = 19;
const MORE_TILES = 200;
const DRAGGED_EXAMPLES = "application/x-timbrel-examples";

const tileLimits = new Map();
const cards = new Map();
let renaming = null;

function clickTile(event, example, shown) {
  const ids = shown.map(({ id }) => id);
  const anchor = ids.findIndex((id) => selected.has(id));
  if (event.shiftKey && anchor >= 0) {
    const here = ids.indexOf(example.id);
    select(ids.slice(Math.min(anchor, here), Math.max(anchor, here) + 1));
  } else if (event.ctrlKey || event.metaKey) {
    select(selected.delete(example.id) ? [...selected] : [...selected, example.id]);
  } else {
    select([example.id]);
    playExample(example, event.currentTarget);
  }
}

const actedOn = (example) => (selected.has(example.id) ? [...selected] : [example.id]);

function pressTile(event, example) {
  const { previousElementSibling: previous, nextElementSibling: next } = event.currentTarget;
  if (event.key === "ArrowLeft") previous?.focus();
  if (event.key === "ArrowRight") next?.focus();
  if (event.key === "Delete" || event.key === "Backspace") {
    (next ?? previous)?.focus();
    change("examples/remove", { ids: actedOn(example) });
  }
}

function tiles(label, examples) {
  const limit = tileLimits.get(label) ?? FIRST_TILES;
  const shown = examples.length > limit + 1 ? examples.slice(-limit) : examples;
  const hidden = examples.length - shown.length;
  const showMore = () => {
    tileLimits.set(label, limit + MORE_TILES);
    renderCard(label);
    cards.get(label).querySelector(".tiles button").focus();
  };
  return make("div", { class: "tiles" },
    hidden > 0 && make("button",
      { class: "more quiet", "data-key": "more", title: "Show older examples", onclick: showMore },
      `+${hidden.toLocaleString("en")}`),
    shown.map((example, index) => exampleTile(example, {
      "aria-pressed": selected.has(example.id),
      "data-sound": example.sound,
      tabindex: index ? -1 : 0,
      draggable: "true",
      onclick: (event) => clickTile(event, example, shown),
      onkeydown: (event) => pressTile(event, example),
      ondragstart: ({ dataTransfer }) =>
        dataTransfer.setData(DRAGGED_EXAMPLES, actedOn(example).join()),
    })));
}

async function rename(label, name) {
  const answer = await change("labels/rename", { label, name });
  if (answer?.exists) {
    toast(`There is already a label named ${answer.exists}.`, {
      verb: `Merge ${label} into it`,
      act: () => change("labels/rename", { label, name, merge: true }),
    });
  }
  return answer;
}

function startRenaming(label) {
  const finish = () => {
    if (renaming !== label) return;
    renaming = null;
    renderCard(label);
  };
  const input = make("input", {
    value: label,
    "aria-label": `New name for ${label}`,
    "data-key": "rename",
    onblur: () => setTimeout(finish),
    onkeydown: async (event) => {
      const [{ key }, name] = [event, input.value.trim()];
      event.stopPropagation();
      if (key === "Escape" || (key === "Enter" && name === label)) finish();
      else if (key === "Enter" && !event.repeat && (await rename(label, name))) finish();
    },
  });
  renaming = label;
  cards.get(label).querySelector("h2").replaceWith(input);
  input.focus();
  input.select();
}

function hintFor(label, recording) {
  if (recording && state.microphone.seconds) return "Talk, type and move about. It stops after a minute.";
  if (recording && state.microphone.take) return "Recording one take. Press Stop to keep it.";
  if (recording) return "Make the sound a few times, with a pause between. Each one lands here.";
  if (label === BACKGROUND) return "Optional: sounds to ignore, such as typing, talking or the room.";
  return "Press Record, or drop audio files here.";
}

function renderCard(label) {
  const card = cards.get(label);
  if (!card || renaming === label) return;
  const examples = state.library.examples.filter((example) => example.label === label);
  const recording = state.microphone.label === label;
  const button = (key, attributes, ...children) =>
    make("button", { "data-key": key, ...attributes }, ...children);
  card.classList.toggle("recording", recording);
  fill(card,
    make("div", { class: "card-head" },
      make("h2", { class: "named" }, named(label)),
      make("span", { class: "muted count spacer" }, count(examples.length, "example")),
      recording
        ? button("record", { class: "live", onclick: stopMicrophone }, icon("stop"), "Stop")
        : button("record", { onclick: () => record(label) }, icon("microphone"), "Record"),
      button("add", {
        title: `Audio files, each up to ${state.library.upload_limit.text}`,
        onclick: () => chooseFiles((files) => addFiles(label, files), { multiple: true }),
      }, icon("upload"), "Add files"),
      iconButton("pencil", `Rename ${label}`, () => startRenaming(label),
        { "data-key": "rename", disabled: recording || label === BACKGROUND }),
      iconButton("trash", `Remove ${label}`, () => change("labels/remove", { label }),
        { "data-key": "remove", disabled: recording || (label === BACKGROUND && !examples.length) })),
    tiles(label, examples),
    (recording || !examples.length) && make("p", { class: "muted" }, hintFor(label, recording)));
}

function newCard(label) {
  const card = make("section", { class: "card label-card", "aria-label": label });
  acceptDrops(card, (dropped) => {
    const ids = dropped.getData(DRAGGED_EXAMPLES);
    if (ids) move(ids.split(","), label);
    else addDropped(label, dropped);
  });
  return card;
}

function render({ labels, examples, notes, undo: last }) {
  const fresh = labels.length === 1 && !examples.length;
  byId("welcome").hidden = !fresh;
  byId("cards").hidden = fresh;
  if (fresh) byId("new-label").focus();
  byId("undo").hidden = !last;
  if (last) fill(byId("undo"), icon("undo"), make("span", { class: "cut" }, `Bring back ${last.name}`));
  fill(byId("folder-notes"), noteItems(notes));

  // Cards that stay are left in place, so that they keep the keyboard's focus.
  for (const [label, card] of cards) {
    if (!labels.includes(label)) (card.remove(), cards.delete(label));
  }
  labels.forEach((label, index) => {
    if (!cards.has(label)) {
      cards.set(label, newCard(label));
      byId("cards").insertBefore(cards.get(label), byId("cards").children[index] ?? null);
    }
    renderCard(label);
  });
}

byId("add-label").addEventListener("submit", async (event) => {
  event.preventDefault();
  // The field is emptied at once, and keeps the focus: the next name may be on its way.
  const label = byId("new-label").value.trim();
  byId("new-label").value = "";
  byId("new-label").focus();
  if (!(await post("labels", { label }))) byId("new-label").value ||= label;
});
acceptDrops(byId("teach"), addFolders);
byId("undo").addEventListener("click", () => undo(state.library.undo.entry));

on("library", render);
on("microphone", ({ label: recorded }) => {
  for (const [label, card] of cards) {
    if (label === recorded || card.classList.contains("recording")) renderCard(label);
  }
});
on("measures", (batch) => {
  for (const [label, card] of cards) {
    if ([...card.querySelectorAll(".tile")].some((tile) => tile.dataset.sound in batch)) {
      renderCard(label);
    }
  }
});
on("selection", () => {
  for (const tile of byId("cards").querySelectorAll(".tile")) {
    tile.setAttribute("aria-pressed", selected.has(tile.dataset.key));
  }
});
