// The scrolling spectrogram, with events marked. The server sends the bands; this only paints.

import { byId } from "./dom.js";
import { on, state } from "./server.js";
import { BANDS, shade } from "./shades.js";
import { colourOf } from "./theme.js";

const SPAN_S = 8;
const COLUMNS = 250; // The readings in that time.
const LINE_PX = 19;
const FLOOR_DB = -90;
const CEILING_DB = -20;

const canvas = byId("spectrogram");
const strip = new OffscreenCanvas(COLUMNS, BANDS).getContext("2d", { willReadFrequently: true });
const pixels = strip.createImageData(COLUMNS, BANDS);
let marks = [];
let now = 0;
let frame = null;

function addColumn(bands) {
  // Shifting all pixels by one moves each row left; what wraps around is painted over.
  pixels.data.copyWithin(0, 4);
  bands.forEach((db, band) => pixels.data.set(
    shade((db - FLOOR_DB) / (CEILING_DB - FLOOR_DB)), 4 * ((BANDS - band) * COLUMNS - 1)));
}

/** A name takes the first line on which it is clear of those before it. `taken` is how far each is filled. */
function drawMark(context, { label, start, end }, taken, width, height) {
  const [left, right] = [start, end ?? now].map((time) => width * (1 - (now - time) / SPAN_S));
  const [x, length] = [Math.max(left, 0), context.measureText(label).width + 10];
  context.fillStyle = colourOf(label);
  context.fillRect(left, 0, 1.5, height);
  context.fillRect(left, height - 4, right - left, 4);
  const line = taken.findIndex((filled) => filled <= x);
  if (line < 0) return;
  taken[line] = x + length + 2;
  context.fillRect(x, line * LINE_PX, length, LINE_PX - 1);
  context.fillStyle = "#fff";
  context.fillText(label, x + 5, line * LINE_PX + 13);
}

function draw() {
  frame = null;
  const { clientWidth: width, clientHeight: height } = canvas;
  if (!width) return;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = `rgb(${shade(0).slice(0, 3)})`;
  context.fillRect(0, 0, width, height);
  strip.putImageData(pixels, 0, 0);
  context.drawImage(strip.canvas, 0, 0, width, height);
  context.font = `600 12px ${getComputedStyle(canvas).fontFamily}`;
  const taken = Array(Math.floor(height / LINE_PX) - 1).fill(0);
  for (const mark of marks) drawMark(context, mark, taken, width, height);
}

on("readings", (readings) => {
  if (state.microphone.mode !== "listen") return;
  for (const { bands_db } of readings) addColumn(bands_db);
  now = readings.at(-1).time;
  marks = marks.filter(({ end }) => (end ?? now) > now - SPAN_S);
  frame ??= requestAnimationFrame(draw);
});
on("event", (event) => {
  marks = marks.filter(({ label, start }) => label !== event.label || start !== event.start);
  marks = [...marks, event].sort((a, b) => a.start - b.start);
});
on("microphone", ({ mode, device }) => {
  if (mode !== "listen" || device) return;
  pixels.data.fill(0);
  marks = [];
});
