// Playing a sound, and the small waveform that stands for it.

import { icon, make, toast } from "./dom.js";
import { duration } from "./format.js";
import { emit, on } from "./server.js";
import { colourOf } from "./theme.js";

/** By sound: its peaks, seconds and axes, or an error. They arrive after the list of examples. */
export const measures = new Map();
on("measured", (batch) => {
  for (const [sound, measure] of Object.entries(batch)) measures.set(sound, measure);
  emit("measures", batch);
});

const player = new Audio();
let playing = null;

function stop() {
  player.pause();
  URL.revokeObjectURL(player.src);
  playing?.node?.classList.remove("playing");
  playing = null;
}
player.addEventListener("ended", stop);

/** Plays `url`, and marks `node` meanwhile. Asking for what is playing stops it. */
export async function play(url, node) {
  const again = playing?.url === url;
  stop();
  if (again) return;
  const mine = (playing = { url, node });
  node?.classList.add("playing");
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(await response.text());
    const sound = await response.blob();
    if (playing !== mine) return;
    player.src = URL.createObjectURL(sound);
    await player.play();
  } catch (error) {
    if (playing !== mine) return;
    stop();
    toast(error.message, { problem: true });
  }
}

export const playExample = (example, node) => play(`examples/${example.id}`, node);

/** `peaks` run from 0 to 100. */
export function waveform(peaks) {
  const bars = peaks.map((peak, x) => `M${x + 0.5} ${-peak - 4}V${peak + 4}`).join("");
  const viewBox = `0 -104 ${peaks.length} 208`;
  return make("svg", { class: "wave", viewBox, preserveAspectRatio: "none", "aria-hidden": true },
    make("path", { d: bars }));
}

export function exampleTile(example, attributes = {}) {
  const measure = measures.get(example.sound);
  const detail = measure && (measure.error ?? duration(measure.seconds));
  return make("button", {
    class: measure?.error ? "tile broken" : "tile",
    title: detail ? `${example.name}\n${detail}` : example.name,
    "aria-label": `Play ${example.name}`,
    "data-key": example.id,
    "--colour": colourOf(example.label),
    onclick: (event) => playExample(example, event.currentTarget),
    ...attributes,
  }, measure && (measure.error ? icon("warning") : waveform(measure.peaks)));
}
