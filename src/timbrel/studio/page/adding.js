// Adding files and folders to labels, with each recording's label file.

import { report } from "./changes.js";
import { byId, fill, iconButton, make } from "./dom.js";
import { count } from "./format.js";
import { post, state, upload } from "./server.js";

const LABEL_FILE = /\.(txt|csv|tsv|lab)$/i;
const LITTER = /^\.|^__MACOSX$|^Thumbs\.db$|^desktop\.ini$/i;

const plain = (name) => name.normalize().toLowerCase();
const stem = (name) => name.replace(/\.[^.]*$/, "");

/** Refusals stay until they are dismissed, however many there are. */
function refuse(text) {
  const item = make("li", { class: "row bad" },
    make("span", { class: "spacer" }, text), iconButton("close", "Dismiss", () => item.remove()));
  byId("refusals").append(item);
}

const showProgress = (text, share) =>
  fill(byId("adding"), text && [
    make("span", { class: "cut muted" }, text), make("progress", { value: share, "aria-label": "Adding" }),
  ]);

/** Of recordings whose name the label file begins with, the one with the longest. */
const recordingFor = (table, recordings) =>
  recordings
    .filter((one) => one.place === table.place)
    .filter(({ file }) => /^[._ -]/.test(plain(table.file.name).slice(plain(stem(file.name)).length)))
    .filter(({ file }) => plain(table.file.name).startsWith(plain(stem(file.name))))
    .toSorted((a, b) => b.file.name.length - a.file.name.length)[0];

/** Each of `items` has a `file`, and the `place` that it came from. */
async function addItems(label, items) {
  const [tables, recordings] = [true, false].map((kind) =>
    items.filter(({ file }) => LABEL_FILE.test(file.name) === kind));
  const total = items.reduce((sum, { file }) => sum + file.size, 1);
  const [entries, stored] = [[], new Map()];
  let sent = 0;
  for (const [index, item] of [...recordings, ...tables].entries()) {
    const { file } = item;
    const recording = index < recordings.length ? "" : stored.get(recordingFor(item, recordings));
    if (recording === undefined) {
      refuse(`${file.name} was not added: a label file has to come with its recording.`);
      continue;
    }
    const progress = (bytes) =>
      showProgress(`Adding ${file.name} (${index + 1} of ${items.length})`, (sent + bytes) / total);
    const answer = await upload("examples", file, { label, recording }, { progress, refuse });
    sent += file.size;
    if (answer) entries.push(answer.entry);
    if (answer?.name) stored.set(item, answer.name);
  }
  showProgress();
  if (entries.length) report(`Added ${count(entries.length, "file")} to ${label}.`, ...entries);
}

export const addFiles = (label, files) => addItems(label, files.map((file) => ({ file, place: "" })));

async function childrenOf(entry) {
  const [reader, all] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    all.push(...some);
  }
  return all.filter(({ name }) => !LITTER.test(name)).sort((a, b) => a.name.localeCompare(b.name));
}

async function itemsIn(entries, place = "") {
  const items = [];
  for (const entry of entries) {
    if (entry.isDirectory) items.push(...(await itemsIn(await childrenOf(entry), entry.fullPath)));
    else items.push({ file: await new Promise((...ends) => entry.file(...ends)), place });
  }
  return items;
}

/** They have to be taken while the drop is being handled. */
const entriesOf = (dropped) => [...dropped.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);

export async function addDropped(label, dropped) {
  const [entries, files] = [entriesOf(dropped), [...dropped.files]];
  if (entries.length) addItems(label, await itemsIn(entries));
  else addFiles(label, files);
}

async function addAsLabels(entries) {
  for (const entry of entries) {
    if (!entry.isDirectory) {
      refuse(`${entry.name} was not added: drop a file on the card of its label.`);
      continue;
    }
    const children = await childrenOf(entry);
    const label = entry.name.normalize().trim();
    if (children.length && children.every((child) => child.isDirectory)) await addAsLabels(children);
    else if (state.library.labels.includes(label) || (await post("labels", { label }, refuse))) {
      await addItems(label, await itemsIn(children, entry.fullPath));
    }
  }
}

/** Beside the cards, a folder becomes a label, and a folder of folders several. */
export const addFolders = (dropped) => addAsLabels(entriesOf(dropped));
