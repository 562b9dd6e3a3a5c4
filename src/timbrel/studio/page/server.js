// The line to the server. The server holds all state; `state` mirrors it, a key a topic.

import { toast } from "./dom.js";

const RECONNECT_MS = 1500;

export const state = {
  connected: null,
  library: null,
  model: null,
  training: {},
  microphone: { mode: "off" },
  devices: [],
  centroids: [],
  recent: [],
  tagging: {},
};

const watchers = new Map();
let socket;

/** Calls `watcher` with the new value whenever one of the topics changes. */
export function on(topics, watcher) {
  for (const topic of topics.split(" ")) {
    watchers.set(topic, [...(watchers.get(topic) ?? []), watcher]);
  }
}

export function emit(topic, value) {
  state[topic] = value;
  for (const watcher of watchers.get(topic) ?? []) watcher(value);
}

export function connect() {
  socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
  socket.onopen = () => emit("connected", true);
  socket.onmessage = ({ data }) => {
    const { topic, value } = JSON.parse(data);
    emit(topic, value);
  };
  socket.onclose = () => {
    emit("connected", false);
    emit("microphone", { mode: "off" });
    setTimeout(connect, RECONNECT_MS);
  };
}

/** Microphone orders go over the socket, so that the microphone closes when the page does. */
export function order(message) {
  if (state.connected) socket.send(JSON.stringify(message));
}

/** Gives the server's answer, or shows its complaint and gives null. */
export async function post(path, body = {}) {
  try {
    const response = await fetch(path, {
      method: "POST",
      body: body instanceof Blob ? body : JSON.stringify(body),
    });
    if (response.ok) return await response.json();
    toast(await response.text(), { problem: true });
  } catch {
    const cause = body instanceof Blob ? `Cannot send ${body.name}.` : "The studio did not answer.";
    toast(cause, { problem: true });
  }
  return null;
}

export async function upload(path, file, query = {}) {
  const limit = state.library.upload_limit;
  if (file.size <= limit.bytes) {
    return post(`${path}?${new URLSearchParams({ ...query, name: file.name })}`, file);
  }
  toast(`${file.name} is over the upload limit of ${limit.text}.`, { problem: true });
  return null;
}

on("problem", (text) => toast(text, { problem: true }));
