// Changes to the training set: each says what it did, and can be undone.

import { toast } from "./dom.js";
import { on, post, state } from "./server.js";

const made = [];

export async function undo(...entries) {
  const place = made.findIndex((each) => each[0] === entries[0]);
  if (place >= 0) made.splice(place, 1);
  let answer;
  for (const entry of entries.toReversed()) answer = await post("undo", { entry });
  if (answer) toast(entries.length > 1 ? "Undone." : answer.text);
}

export function report(text, ...entries) {
  made.push(entries);
  toast(text, { verb: "Undo", act: () => undo(...entries) });
}

/** Asks the server for a change, and gives its answer. */
export async function change(path, body) {
  const answer = await post(path, body);
  if (answer?.entry) report(answer.text, answer.entry);
  return answer;
}

addEventListener("keydown", (event) => {
  const undoing = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.repeat;
  const last = made.at(-1) ?? (state.library?.undo && [state.library.undo.entry]);
  if (undoing && last && !event.target.matches("input")) undo(...last);
});
on("connected", () => (made.length = 0));

// A second click, or a key that is held, would land on whatever took the first one's place.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button:not(.tile)")) event.stopPropagation();
}, true);
addEventListener("keydown", (event) => {
  if (!event.repeat || !event.target.closest("button") || /^Arrow|^Tab/.test(event.key)) return;
  event.preventDefault();
  event.stopPropagation();
}, true);
