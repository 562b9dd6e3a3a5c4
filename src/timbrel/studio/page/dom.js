// Building the page. Strings only ever become text nodes, so labels and file names stay text.

export const byId = (id) => document.getElementById(id);

/** Keys such as `onclick` are listeners, `--name` are CSS variables, and the rest attributes. */
export function make(tag, attributes = {}, ...children) {
  const svg = tag === "svg" || tag === "path";
  const node = svg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (name.startsWith("aria-") || (value !== false && value != null)) {
      node.setAttribute(name, value);
    }
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat().filter((child) => child !== false && child != null);

/** Replaces a node's children. Focus passes to the new element with the same `data-key`. */
export function fill(node, ...children) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  node.replaceChildren(...present(children));
  if (key) node.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

const ICONS = {
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5 11a7 7 0 0 0 14 0M12 18v3",
  pencil: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  play: "M7 4l13 8-13 8z",
  stop: "M6 6h12v12H6z",
  theme: "M12 3a9 9 0 0 0 0 18 9 9 0 0 0 0-18v18M15 4v16M18 6v12",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  undo: "M9 4L4 9l5 5M4 9h10a5 5 0 0 1 0 11h-3",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  warning: "M12 4l10 17H2zM12 11v4M12 18v.1",
};

export const icon = (name) =>
  make("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true },
    make("path", { d: ICONS[name] }));

export const iconButton = (name, title, onclick, attributes = {}) =>
  make("button", { class: "quiet icon", title, "aria-label": title, onclick, ...attributes },
    icon(name));

export const callout = (text) => make("p", { class: "callout bad", role: "alert" }, text);

export const noteItems = (notes) => notes.map((note) => make("li", {}, note));

const TOAST_MS = 7000;
const MOST_TOASTS = 3;

/** Shows a short message, with a button named `verb` if there is an `act` for it. */
export function toast(text, { problem = false, verb, act } = {}) {
  const close = () => node.remove();
  const node = make("div",
    { class: problem ? "toast bad" : "toast", role: problem ? "alert" : "status" },
    make("span", {}, text),
    act && make("button", { onclick: () => (close(), act()) }, verb),
    iconButton("close", "Dismiss", close));
  const toasts = byId("toasts");
  toasts.append(node);
  if (toasts.children.length > MOST_TOASTS) toasts.firstChild.remove();
  setTimeout(close, problem ? 2 * TOAST_MS : TOAST_MS);
}

/** Makes `node` one Tab stop, with the arrow keys going through its rows and their controls. */
export function roveFocus(node) {
  const controls = (within) => [...within.querySelectorAll("button, select")].filter((one) => !one.closest("[inert]"));
  const settle = () => {
    const all = controls(node);
    const current = all.find((one) => one === document.activeElement) ?? all[0];
    for (const one of all) one.tabIndex = one === current ? 0 : -1;
  };
  new MutationObserver(settle).observe(node, { childList: true, subtree: true, attributeFilter: ["inert"] });
  node.addEventListener("focusin", settle);
  node.addEventListener("keydown", (event) => {
    const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
    if (down === undefined) return;
    const rows = [...node.querySelectorAll("li, tr")].map(controls).filter((row) => row.length);
    const row = rows.findIndex((own) => own.includes(event.target));
    if (row < 0) return;
    event.preventDefault();
    event.stopPropagation();
    rows[row + down]?.[rows[row].indexOf(event.target) + right]?.focus();
  }, true);
}

/** Asks for files, and hands them to `take`. */
export function chooseFiles(take, { multiple }) {
  const input = make("input", { type: "file", multiple, onchange: () => take([...input.files]) });
  input.click();
}

/** Lets things be dropped on `node`. `take` gets the DataTransfer. */
export function acceptDrops(node, take) {
  node.addEventListener("dragover", ({ target }) =>
    node.classList.toggle("dropping", target.closest(".drop-zone") === node));
  node.classList.add("drop-zone");
  node.addEventListener("dragleave", () => node.classList.remove("dropping"));
  node.addEventListener("drop", (event) => {
    event.preventDefault();
    event.stopPropagation();
    for (const each of document.querySelectorAll(".dropping")) each.classList.remove("dropping");
    take(event.dataTransfer);
  });
}
