// The scrolling spectrogram, with events marked. The server sends the bands; this only paints.

import { byId } from "./dom.js";
import { on, state } from "./server.js";
import { colourOf } from "./theme.js";

const SPAN_S = 8;
const COLUMNS = 250; // The readings in that time.
const ROWS = 64;
const FLOOR_DB = -90;
const CEILING_DB = -20;
const SHADES = [[12, 11, 29], [58, 28, 113], [170, 52, 122], [248, 133, 84], [253, 244, 190]];

const canvas = byId("spectrogram");
const strip = new OffscreenCanvas(COLUMNS, ROWS).getContext("2d", { willReadFrequently: true });
const pixels = strip.createImageData(COLUMNS, ROWS);
let marks = [];
let now = 0;
let frame = null;

function shade(db) {
  const share = Math.min(Math.max((db - FLOOR_DB) / (CEILING_DB - FLOOR_DB), 0), 0.999);
  const position = share * (SHADES.length - 1);
  const [low, high] = SHADES.slice(Math.floor(position));
  return [...low.map((value, index) => value + (high[index] - value) * (position % 1)), 255];
}

function addColumn(bands) {
  // Shifting all pixels by one moves each row left; what wraps around is painted over.
  pixels.data.copyWithin(0, 4);
  bands.forEach((db, band) => pixels.data.set(shade(db), 4 * ((ROWS - band) * COLUMNS - 1)));
}

function drawMark(context, { label, start, end }, width, height) {
  const [left, right] = [start, end ?? now].map((time) => width * (1 - (now - time) / SPAN_S));
  const x = Math.max(left, 0);
  context.fillStyle = colourOf(label);
  context.fillRect(left, 0, 1.5, height);
  context.fillRect(left, height - 4, right - left, 4);
  context.fillRect(x, 0, context.measureText(label).width + 10, 18);
  context.fillStyle = "#fff";
  context.fillText(label, x + 5, 13);
}

function draw() {
  frame = null;
  const { clientWidth: width, clientHeight: height } = canvas;
  if (!width) return;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = `rgb(${SHADES[0]})`;
  context.fillRect(0, 0, width, height);
  strip.putImageData(pixels, 0, 0);
  context.drawImage(strip.canvas, 0, 0, width, height);
  context.font = `600 12px ${getComputedStyle(canvas).fontFamily}`;
  for (const mark of marks) drawMark(context, mark, width, height);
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
  marks.push(event);
});
on("microphone", ({ mode, device }) => {
  if (mode !== "listen" || device) return;
  pixels.data.fill(0);
  marks = [];
});
