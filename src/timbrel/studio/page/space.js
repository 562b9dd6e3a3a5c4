// See: every example as a point, each label's centroid, and the latest sound landing among them.

import { byId, fill, make } from "./dom.js";
import { baseLayout, CONFIG, followSize, loadPlotly, plain } from "./plotting.js";
import { select } from "./selection.js";
import { on, state } from "./server.js";
import { measures, playExample } from "./sounds.js";
import { colourOf, named, themeColour } from "./theme.js";

const CLASSIC = ["bass", "treble", "attack"];
const LEARNED = ["learned axis 1", "learned axis 2", "learned axis 3"];
const VIEWS = [
  { name: "Bass and treble", axes: [0, 1, 2] },
  { name: "Bass and attack", axes: [0, 2, 1] },
  { name: "Treble and attack", axes: [1, 2, 0] },
  { name: "Learned space", axes: [0, 1, 2], learned: true },
];
// Drawing may take at most a tenth of the page's time, however many points there are.
const REST_PER_DRAW = 9;
const LONGEST_REST_MS = 2000;
const CROWD = 400;

const plot = byId("plot");
const places = new Map();
let view = VIEWS[0];
let solid = false;
let centroids = new Map();
let webGl;

const hasWebGl = () => (webGl ??= Boolean(make("canvas").getContext("webgl")));
// Two labels make a space of one axis, so each label gets a row, over which its examples are spread.
const isLine = () => view.learned && state.model.centroids.every(([, place]) => !place[1]);
const rowOf = (label) => state.model.labels.length - 1 - state.model.labels.indexOf(label);
const inRow = (place, label, height) => (place && isLine() ? [place[0], rowOf(label) + height, 0] : place);
const placeOf = ({ sound, label }) => view.learned
  ? inRow(places.get(sound), label, 0.1 + (0.4 * parseInt(sound.slice(0, 2), 16)) / 255)
  : measures.get(sound)?.axes;

function trace(points, options) {
  const [x, y, z] = view.axes.map((axis) => points.map((point) => point[axis]));
  const shape = solid ? { type: "scatter3d", x, y, z } : { type: "scatter", x, y };
  return { ...shape, mode: "markers", hoverinfo: "text", ...options };
}

function exampleTraces(groups, total) {
  const size = (total > CROWD ? 5 : 9) * (solid ? 0.55 : 1);
  return [...groups].map(([label, examples]) => trace(examples.map(placeOf), {
    customdata: examples.map(({ id }) => id),
    hovertext: examples.map(({ name }) => `${plain(label)}<br>${plain(name)}`),
    marker: { color: colourOf(label), size, opacity: 0.7 },
  }));
}

const centroidTrace = () =>
  trace([...centroids.values()], {
    hovertext: [...centroids.keys()].map((label) => `${plain(label)}<br>centroid`),
    // In the flat view, a centroid must not take the click meant for the example beneath it.
    hoverinfo: solid ? "text" : "skip",
    marker: {
      symbol: "diamond",
      size: solid ? 7 : 13,
      color: [...centroids.keys()].map(colourOf),
      line: { color: themeColour("--text"), width: 1.5 },
    },
  });

/** The latest sound's point, then its nearest centroid's. Empty if there is none to show. */
function landingPath() {
  const point = state.landing?.[view.learned ? "place" : "axes"];
  return point ? [inRow(point, state.landing.nearest, 0.3), centroids.get(state.landing.nearest) ?? point] : [];
}

const landingTrace = () =>
  trace(landingPath(), {
    mode: "lines+markers",
    hoverinfo: "skip",
    line: { color: themeColour("--text"), width: 4 },
    marker: { size: [18, 0], color: state.landing && colourOf(state.landing.label), opacity: 1 },
  });

/** In the flat view the landing is shapes, which Plotly can move without drawing every point. */
function landingShapes() {
  const [from, to] = landingPath().map((point) => view.axes.map((axis) => point[axis]));
  if (!from) return [];
  const color = themeColour("--text");
  return [
    { type: "line", x0: from[0], y0: from[1], x1: to[0], y1: to[1], line: { color, width: 1.5, dash: "dot" } },
    {
      type: "circle", xsizemode: "pixel", ysizemode: "pixel", xanchor: from[0], yanchor: from[1],
      x0: -9, x1: 9, y0: -9, y1: 9,
      fillcolor: colourOf(state.landing.label), line: { color, width: 2.5 },
    },
  ];
}

function layout() {
  const gridcolor = themeColour(solid ? "--line" : "--well");
  const [xaxis, yaxis, zaxis] = view.axes.map((axis) => ({
    title: { text: (view.learned ? LEARNED : CLASSIC)[axis], standoff: 6 },
    gridcolor, zeroline: false, showspikes: false, nticks: 6,
  }));
  if (isLine()) Object.assign(yaxis, { title: { text: "a row for each label" }, showticklabels: false });
  const common = {
    ...baseLayout(),
    width: plot.clientWidth,
    height: plot.clientHeight,
    uirevision: `${view.name} ${solid}`,
  };
  if (!solid) {
    return { ...common, xaxis, yaxis, shapes: landingShapes(), margin: { l: 44, r: 6, t: 10, b: 40 } };
  }
  const camera = { eye: { x: 1.95, y: 1.95, z: 1.1 }, center: { x: 0, y: 0, z: -0.12 } };
  const scene = { xaxis, yaxis, zaxis, camera, aspectmode: "cube" };
  return { ...common, scene, margin: { l: 0, r: 0, t: 0, b: 0 } };
}

function noteFor(total) {
  if (solid && !hasWebGl()) return "The 3-D view needs WebGL, which is turned off in this browser.";
  if (total) return "";
  return state.library.examples.length
    ? "Measuring the examples…"
    : "Each example becomes a point here. Sounds that are alike land close together.";
}

function clickPoint({ points: [point] }) {
  const example = state.library.examples.find(({ id }) => id === point.customdata);
  if (!example) return;
  select([example.id]);
  playExample(example);
}

async function drawAll() {
  const placed = state.library.examples.filter(placeOf);
  const groups = Map.groupBy(placed, ({ label }) => label);
  centroids = new Map(view.learned
    ? state.model.centroids.map(([label, place]) => [label, inRow(place, label, 0)])
    : state.centroids);
  fill(byId("legend"),
    state.library.labels.filter((label) => groups.has(label)).map((label) => make("li", {}, named(label))),
    placed.length > 0 && make("li", { class: "muted" }, "◆ centroid"));
  const note = (byId("plot-note").textContent = noteFor(placed.length));
  plot.style.visibility = note ? "hidden" : "";
  if (note) return;
  const traces = [...exampleTraces(groups, placed.length), centroidTrace()];
  const first = !plot.data;
  await window.Plotly.react(plot, solid ? [...traces, landingTrace()] : traces, layout(), CONFIG);
  if (first) plot.on("plotly_click", clickPoint);
}

const drawLanding = () =>
  solid || !plot.data ? drawAll() : window.Plotly.relayout(plot, { shapes: landingShapes() });

let wanted = null;
let drawing = false;
let wake = () => {};

/** Merges the requests that come while the plot is drawing or resting. */
async function request(draw) {
  if (wanted !== drawAll) wanted = draw;
  if (drawing || !state.library) return;
  drawing = true;
  try {
    await loadPlotly();
    while (wanted && plot.clientWidth) {
      const [next, began] = [wanted, performance.now()];
      wanted = null;
      await next();
      const rest = Math.min(REST_PER_DRAW * (performance.now() - began), LONGEST_REST_MS);
      await new Promise((resolve) => setTimeout((wake = resolve), rest));
    }
  } finally {
    drawing = false;
  }
}

function renderMenu() {
  if (view.learned && !state.model) view = VIEWS[0];
  if (solid && !view.learned) view = VIEWS[0];
  fill(byId("axes"), (solid ? [VIEWS[0], VIEWS.at(-1)] : VIEWS).map((each) => make("option",
    { value: VIEWS.indexOf(each), selected: each === view, disabled: each.learned && !state.model },
    solid && !each.learned ? "Bass, treble, attack" : each.name)));
}

function renderControls() {
  renderMenu();
  byId("flat").setAttribute("aria-pressed", !solid);
  byId("solid").setAttribute("aria-pressed", solid);
  request(drawAll);
  wake();
}

byId("axes").addEventListener("change", ({ target }) => ((view = VIEWS[target.value]), renderControls()));
byId("flat").addEventListener("click", () => ((solid = false), renderControls()));
byId("solid").addEventListener("click", () => ((solid = true), renderControls()));
on("model", () => {
  places.clear();
  delete state.landing?.place;
  renderMenu();
  if (view.learned) request(drawAll);
});
on("placed", (batch) => {
  for (const [sound, place] of Object.entries(batch)) places.set(sound, place);
  if (view.learned) request(drawAll);
});
on("library measures centroids", () => request(drawAll));
on("theme", renderControls);
on("landing", () => request(drawLanding));
followSize(plot, () => request(drawAll));
renderControls();
