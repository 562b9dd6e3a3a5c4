// The bar that always shows whether the microphone is open, with its level and device.

import { byId, fill, make } from "./dom.js";
import { on, order, state } from "./server.js";

const TITLE = document.title;
const level = byId("level");
const device = () => byId("device").value;

export const stopMicrophone = () => order({ mode: "off" });

export const record = (label) =>
  order({ mode: "record", label, take: byId("record-mode").value === "take", device: device() });

export const listen = () =>
  order({ mode: "listen", strictness: byId("strictness").valueAsNumber, device: device() });

function describe({ mode, label, device }) {
  if (mode === "off") return "Microphone off";
  if (!device) return "Opening the microphone…";
  return mode === "record" ? `Recording ${label}` : "Listening";
}

function render(microphone) {
  const open = microphone.mode !== "off";
  byId("microphone-state").textContent = describe(microphone);
  byId("microphone-state").classList.toggle("bad", open);
  byId("microphone-stop").hidden = !open;
  byId("microphone-note").textContent = microphone.note?.split("\n")[0] ?? "";
  byId("microphone-note").title = microphone.note ?? "";
  byId("device").disabled = byId("record-mode").disabled = open;
  document.querySelector("footer").classList.toggle("open", open);
  document.title = open ? `● ${describe(microphone)} · ${TITLE}` : TITLE;
  if (!open) level.value = level.min;
}

function renderDevices(names) {
  const chosen = device();
  fill(byId("device"),
    make("option", { value: "" }, names.length ? "System default" : "None found"),
    names.map((name) => make("option", { value: name, selected: name === chosen }, name)));
}

// The meter falls by this much a reading, so that a short hit stays visible.
const FALL_DB = 2;

on("microphone", render);
on("devices", renderDevices);
on("readings", (readings) => {
  for (const { level_db } of readings) level.value = Math.max(level_db, level.value - FALL_DB);
});
byId("microphone-stop").addEventListener("click", stopMicrophone);
addEventListener("keydown", ({ key }) => key === "Escape" && stopMicrophone());
render(state.microphone);
