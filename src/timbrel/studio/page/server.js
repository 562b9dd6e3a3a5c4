// The line to the server. The server holds all state; `state` mirrors it, a key a topic.

import { toast } from "./dom.js";

const RECONNECT_MS = 1500;

export const state = {
  connected: null,
  library: null,
  model: null,
  by_strictness: {},
  training: {},
  microphone: { mode: "off" },
  devices: [],
  centroids: [],
  recent: [],
  tagging: {},
  finding: {},
  recordings: [],
  settings: { device: "", strictness: 0.5, recording: "sounds", theme: "" },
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

const complain = (text) => toast(text, { problem: true });

/** Gives the server's answer, or hands its complaint to `refuse` and gives null. */
function send(path, body, refuse, progress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", path);
    if (progress) request.upload.onprogress = ({ loaded }) => progress(loaded);
    request.onloadend = () => {
      if (request.status === 200) return resolve(JSON.parse(request.responseText));
      refuse(request.responseText || (body.name ? `Cannot send ${body.name}.` : "The studio did not answer."));
      resolve(null);
    };
    request.send(body);
  });
}

export const post = (path, body = {}, refuse = complain) => send(path, JSON.stringify(body), refuse);

/** `progress` gets the bytes sent so far. */
export async function upload(path, file, query, { progress, refuse = complain }) {
  const limit = state.library.upload_limit;
  if (file.size > limit.bytes) {
    refuse(`${file.name} is over the upload limit of ${limit.text}.`);
    return null;
  }
  progress(0);
  return send(`${path}?${new URLSearchParams({ ...query, name: file.name })}`, file, refuse, progress);
}

on("problem", complain);
