// What the two plots share: loading Plotly, and keeping labels as text inside it.

import { make } from "./dom.js";
import { themeColour } from "./theme.js";

let loading;

/** Plotly is large, so the rest of the page does not wait for it. */
export const loadPlotly = () =>
  (loading ??= new Promise((resolve) => {
    document.head.append(make("script", { src: "plotly.js", onload: () => resolve(window.Plotly) }));
  }));

/** Plotly reads tags and entities in the text that it is given. */
export const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

export const CONFIG = { displayModeBar: false, showTips: false };

export function baseLayout() {
  const { fontFamily: family } = getComputedStyle(document.body);
  return {
    showlegend: false,
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family, size: 12, color: themeColour("--muted") },
    hovermode: "closest",
    hoverlabel: {
      bgcolor: themeColour("--card"),
      bordercolor: themeColour("--line"),
      font: { family, color: themeColour("--text") },
    },
  };
}

/** Keeps a plot the size of its box. */
export function followSize(node, draw) {
  new ResizeObserver(() => node.clientWidth && draw()).observe(node);
}
