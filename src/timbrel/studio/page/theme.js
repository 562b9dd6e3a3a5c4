// Light and dark, and a colour for each label.

import { byId, icon, make } from "./dom.js";
import { emit, on, post } from "./server.js";

export const BACKGROUND = "_background";
export const UNKNOWN = "unknown";

// Mid tones, each readable as large type on both the light and the dark card.
const PALETTE = [
  "#3d82f0", "#e2680f", "#14a06e", "#dc4a8c", "#9466ee",
  "#0f9bb5", "#b58900", "#e5484d", "#6a9a1c", "#b0754f",
];
const GREY = "#838a9c";
const GOLDEN_ANGLE = 137.5;
const colours = new Map([[BACKGROUND, GREY], [UNKNOWN, GREY]]);

/** A label keeps its colour for as long as the page is open. */
export function colourOf(label) {
  if (!colours.has(label)) {
    const index = colours.size - 2;
    colours.set(label, PALETTE[index] ?? `hsl(${Math.round(index * GOLDEN_ANGLE) % 360}, 55%, 48%)`);
  }
  return colours.get(label);
}

export const named = (label) =>
  make("span", { class: "named", "--colour": colourOf(label), title: label },
    make("span", { class: "dot" }), make("span", { class: "cut" }, label));

/** A colour of the style sheet, such as "--text", for drawing that CSS does not reach. */
export function themeColour(name) {
  const probe = document.body.appendChild(make("i", { style: `color: var(${name})` }));
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement.dataset;
systemIsDark.addEventListener("change", () => emit("theme"));
byId("theme").append(icon("theme"));
byId("theme").addEventListener("click", () => {
  const dark = root.theme ? root.theme === "dark" : systemIsDark.matches;
  post("settings", { theme: dark ? "light" : "dark" });
});
on("settings", ({ theme }) => {
  if (theme === (root.theme ?? "")) return;
  root.theme = theme;
  emit("theme");
});
on("library", ({ labels }) => labels.forEach(colourOf));
