// The bar that always shows whether the microphone is open, with its level and device.

import { byId, fill, make } from "./dom.js";
import { on, order, post, state } from "./server.js";

const TITLE = document.title;
const level = byId("level");
const SEARCH_MS = 2000;

export const stopMicrophone = () => order({ mode: "off" });
export const record = (label) => order({ mode: "record", label });
export const recordRoom = () => order({ mode: "record room" });
export const listen = () => order({ mode: "listen" });

function describe({ mode, label, device, note }) {
  if (mode === "off") return "Microphone off";
  if (!device) return "Opening the microphone…";
  if (note) return "Hearing nothing";
  return mode === "record" ? `Recording ${label}` : "Listening";
}

function render(microphone) {
  const open = microphone.mode !== "off";
  byId("microphone-state").textContent = describe(microphone);
  byId("microphone-state").classList.toggle("bad", open);
  byId("device").disabled = byId("record-mode").disabled = open;
  if (!open && document.activeElement === byId("microphone-stop")) byId(`tab-${state.tab}`).focus();
  byId("microphone-stop").hidden = !open;
  byId("microphone-note").textContent = microphone.note ?? "";
  document.querySelector("footer").classList.toggle("open", open);
  document.title = open ? `● ${describe(microphone)} · ${TITLE}` : TITLE;
  if (!open) level.value = level.min;
}

function renderSettings() {
  const [names, { device: chosen, recording }] = [state.devices, state.settings];
  byId("record-mode").value = recording;
  byId("device").title = chosen;
  fill(byId("device"),
    make("option", { value: "" }, names.length ? "System default" : "None found"),
    names.map((name) => make("option", { value: name, selected: name === chosen }, name)),
    Boolean(chosen) && !names.includes(chosen) && make("option", { value: chosen, selected: true }, `Unplugged: ${chosen}`));
}

// The meter falls by this much a reading, so that a short hit stays visible.
const FALL_DB = 2;

on("microphone", render);
on("devices settings", renderSettings);
byId("device").addEventListener("change", ({ target }) => post("settings", { device: target.value }));
byId("record-mode").addEventListener("change", ({ target }) => post("settings", { recording: target.value }));
setInterval(() => {
  const { connected, devices, settings: { device } } = state;
  const isMissing = device ? !devices.includes(device) : !devices.length;
  if (connected && isMissing && !document.hidden) post("devices", {}, () => {});
}, SEARCH_MS);
on("readings", (readings) => {
  for (const { level_db } of readings) level.value = Math.max(level_db, level.value - FALL_DB);
});
byId("microphone-stop").addEventListener("click", stopMicrophone);
addEventListener("keydown", ({ key }) => key === "Escape" && stopMicrophone());
render(state.microphone);
