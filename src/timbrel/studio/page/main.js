// Starts the page: the tabs, and the parts that draw themselves as the server reports.

import { byId } from "./dom.js";
import { connect, emit, on, post, state } from "./server.js";
import "./teach.js";
import "./find.js";
import "./train.js";
import "./listen.js";
import "./spectrogram.js";
import "./recent.js";
import "./tag.js";
import "./space.js";

const TABS = ["teach", "find", "train", "listen", "tag"];

on("tab", (shown) => {
  for (const name of TABS) {
    byId(name).hidden = name !== shown;
    byId(`tab-${name}`).setAttribute("aria-selected", name === shown);
    byId(`tab-${name}`).tabIndex = name === shown ? 0 : -1;
  }
  byId("space").hidden = shown === "tag" || shown === "find";
  history.replaceState(null, "", `#${shown}`);
});

TABS.forEach((name, index) => {
  byId(`tab-${name}`).addEventListener("click", () => emit("tab", name));
  byId(`tab-${name}`).addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    emit("tab", TABS.at((index + step) % TABS.length));
    byId(`tab-${state.tab}`).focus();
  });
});

on("library", ({ name, path }) => {
  byId("folder").textContent = name;
  byId("folder").title = path;
});
on("connected", (connected) => {
  byId("offline").hidden = connected;
  document.body.classList.toggle("offline", !connected);
  document.querySelector("main").inert = !connected;
});

// Files and microphones may have changed while the user was in another window.
addEventListener("focus", () => state.connected && post("refresh"));
// A file dropped beside its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

emit("tab", TABS.find((name) => location.hash === `#${name}`) ?? TABS[0]);
connect();
