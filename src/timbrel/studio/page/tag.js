// Tag: a long recording's sounds, on a timeline and in a table.

import {
  acceptDrops, byId, callout, chooseFiles, fill, icon, iconButton, make, noteItems, roveFocus,
} from "./dom.js";
import { clock, count, duration, percent, roughClock } from "./format.js";
import { baseLayout, CONFIG, followSize, loadPlotly, plain } from "./plotting.js";
import { on, post, state, upload } from "./server.js";
import { play } from "./sounds.js";
import { colourOf, named, themeColour } from "./theme.js";

const EXPORTS = { csv: "CSV", audacity: "Audacity", raven: "Raven", jsonl: "JSON Lines", midi: "MIDI" };
const ROWS_A_PAGE = 200;
const LANE_PX = 24;
const WAVE_PX = 70;
const AXIS_PX = 36;
const LONGEST_LABEL = 48;

const timeline = byId("timeline");
let sending = null;
let waiting = [];
let rowLimit = ROWS_A_PAGE;

const playSound = (index, node) => play(`recording/sounds/${index}?of=${state.tagging.id}`, node);

/** One recording is shown at a time, so any others wait for a press of their button. */
async function send([file, ...others]) {
  if (!file || !state.model) return;
  if (sending) return waiting.push(file, ...others);
  [sending, waiting] = [file.name, others];
  renderStatus();
  const progress = (bytes) => byId("tag-status").querySelector("progress")?.setAttribute("value", bytes / file.size);
  await upload("recording", file, {}, { progress });
  sending = null;
  renderStatus();
}

const chooseButton = (text, attributes = {}) =>
  make("button", { ...attributes, onclick: () => chooseFiles(send, { multiple: true }) },
    icon("upload"), text);

const nextButton = () => waiting.length > 0 &&
  make("button", { class: "next", onclick: () => send(waiting) },
    make("span", { class: "cut" }, `Next: ${waiting[0].name}`));

const progressText = () => `Listened to ${roughClock(state.tagging.seconds)} so far`;

function status() {
  const { name, working, seconds, error, sounds, notes, model } = state.tagging;
  if (sending || working) {
    return make("div", { class: "empty" },
      make("h2", {}, sending ?? name),
      make("progress", { "aria-label": "Tagging" }),
      make("p", { id: "tag-progress" }, working ? progressText() : "Reading the file…"),
      working && make("button", { "data-key": "stop", onclick: () => post("recording/stop") }, "Stop"));
  }
  if (!sounds) {
    return make("div", { class: "empty" },
      make("h2", {}, "Drop a long recording here"),
      make("p", {}, "Timbrel finds each taught sound in it. WAV, FLAC, MP3, M4A, OGG and more, " +
        `up to ${state.library?.upload_limit.text}. It stays on this computer.`),
      chooseButton("Choose a recording", { class: "primary", "data-key": "stop" }),
      nextButton(),
      error && callout(error));
  }
  return [
    make("div", { class: "toolbar" },
      make("h2", { class: "cut" }, name),
      make("span", { class: "muted spacer" }, `${count(sounds.length, "sound")} in ${roughClock(seconds)}`),
      model !== state.model?.id &&
        make("button", { class: "primary", onclick: () => post("recording/again") }, "Tag with the new model"),
      Object.entries(EXPORTS).map(([format, title]) =>
        make("a", { class: "button", href: `recording/export/${format}`, download: "" }, icon("download"), title)),
      chooseButton("Another recording", { "data-key": "stop" }),
      nextButton()),
    make("ul", { class: "notes" }, noteItems(notes)),
  ];
}

function renderStatus() {
  fill(byId("tag-status"), status());
  byId("tag-result").hidden = Boolean(sending) || !state.tagging.sounds;
}

function renderTable() {
  const { sounds } = state.tagging;
  if (!sounds?.length) {
    return fill(byId("tag-events"), make("p", { class: "muted" }, "None of the taught sounds was found."));
  }
  const row = ({ label, start, end, confidence, level_db }, index) => make("tr", {}, [
    iconButton("play", `Play ${label} at ${clock(start)}`,
      ({ currentTarget }) => playSound(index, currentTarget)),
    named(label), clock(start), duration(end - start), percent(confidence), `${Math.round(level_db)} dB`,
  ].map((cell) => make("td", {}, cell)));
  const showMore = () => {
    rowLimit += ROWS_A_PAGE;
    renderTable();
    byId("tag-events").querySelectorAll("tbody button")[rowLimit - ROWS_A_PAGE].focus();
  };
  fill(byId("tag-events"),
    make("table", {},
      make("thead", {}, make("tr", {},
        ["Play", "Label", "Start", "Length", "Confidence", "Level"].map((title) => make("th", {}, title)))),
      make("tbody", {}, sounds.slice(0, rowLimit).map(row))),
    sounds.length > rowLimit && make("button", { onclick: showMore }, "Show more"));
  roveFocus(byId("tag-events").querySelector("tbody"));
}

const shortened = (label) => (label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label);

function lane(label, sounds, position) {
  const color = colourOf(label);
  return {
    type: "bar", orientation: "h", width: 0.7, hoverinfo: "text",
    y: sounds.map(() => position),
    base: sounds.map(({ start }) => start),
    x: sounds.map(({ start, end }) => end - start),
    customdata: sounds.map(({ index }) => index),
    hovertext: sounds.map(({ start }) => `${plain(label)} at ${clock(start)}`),
    // The outline keeps a short hit visible in hours of audio.
    marker: { color, line: { color, width: 2 } },
  };
}

async function drawTimeline() {
  if (!state.tagging.sounds || !timeline.clientWidth) return;
  const { id, sounds, peaks, seconds } = state.tagging;
  const Plotly = await loadPlotly();
  const lanes = [...Map.groupBy(sounds.map((sound, index) => ({ ...sound, index })), ({ label }) => label)]
    .sort(([a], [b]) => a.localeCompare(b));
  const lanesPx = LANE_PX * lanes.length + 1;
  const split = lanesPx / (lanesPx + WAVE_PX);
  const wave = (sign) => ({
    type: "scatter", mode: "none", fill: "tozeroy", fillcolor: themeColour("--muted"), yaxis: "y2",
    x0: seconds / peaks.length / 2, dx: seconds / peaks.length,
    y: peaks.map((peak) => sign * (peak + 1)), hoverinfo: "skip",
  });
  const first = !timeline.data;
  await Plotly.react(timeline, [wave(1), wave(-1), ...lanes.map((each, index) => lane(...each, index))], {
    ...baseLayout(),
    width: timeline.clientWidth,
    height: lanesPx + WAVE_PX + AXIS_PX,
    margin: { l: 90, r: 10, t: 4, b: AXIS_PX - 4 },
    barmode: "overlay",
    uirevision: id,
    xaxis: { range: [0, seconds], ticksuffix: " s", exponentformat: "none", gridcolor: themeColour("--well"), showgrid: true, zeroline: false },
    yaxis: {
      domain: [0, split], range: [lanes.length - 0.5, -0.5], fixedrange: true, zeroline: false,
      tickvals: lanes.map((_, index) => index), ticktext: lanes.map(([label]) => plain(shortened(label))),
      automargin: true, showgrid: false, ticklabelstandoff: 8,
    },
    yaxis2: { domain: [split, 1], range: [-110, 110], visible: false, fixedrange: true },
  }, { ...CONFIG, doubleClick: "reset" });
  if (first) timeline.on("plotly_click", ({ points: [point] }) => playSound(point.customdata));
}

acceptDrops(byId("tag"), (dropped) => send([...dropped.files]));
let shownWorking = null;
on("tagging", ({ id, working }) => {
  // Progress changes only its own line, so that the Stop button stays under the pointer.
  if (working && id === shownWorking) return fill(byId("tag-progress"), progressText());
  shownWorking = working && id;
  rowLimit = ROWS_A_PAGE;
  renderStatus();
  renderTable();
  drawTimeline();
});
on("library model", renderStatus);
on("theme", drawTimeline);
followSize(timeline, drawTimeline);
