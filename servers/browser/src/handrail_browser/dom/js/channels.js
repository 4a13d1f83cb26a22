// Tracks the messages that a page sends to sockets and workers, since an answer usually follows.
// The server sees a page's HTTP requests, but not these.

import { intercept, now } from "./builtins.js";

// A server often answers in several messages, such as "started", a result, and "done".
const MAX_MESSAGE_GAP_MS = 300;
// A server that builds a new page in a stream of messages pauses longer, since it is starting too.
const MAX_GAP_AT_START_MS = 2000;
const MIN_MESSAGES_OF_STREAM = 4;

/** @type {Map<EventTarget, string>} The channels that owe the action an answer, with their kinds. */
const unanswered = new Map();
/** @type {Map<EventTarget, string>} The same for earlier actions. */
const overdue = new Map();
/** @type {Set<EventTarget>} The sockets that the action has used. */
const usedSockets = new Set();
/** @type {Set<EventTarget>} */
const openChannels = new Set();
/** @type {Set<string>} The browser never reports that it has loaded the script of a shared worker. */
export const sharedWorkerUrls = new Set();
let lastSocketMessage = -Infinity;
let isStarting = true;
let hasSentOnSocket = false;
let answerCount = 0;

/**
 * Start to watch sockets and workers.
 * @param {() => boolean} isTracking Whether what the page does now follows from an action.
 * @param {() => void} onAnswer
 */
export function watchChannels(isTracking, onAnswer) {
  /**
   * @param {EventTarget} channel
   * @param {string} kind
   */
  function expectAnswer(channel, kind) {
    if (!isTracking()) return;
    unanswered.set(channel, kind);
    if (kind === "WebSocket") usedSockets.add(channel);
  }

  /** @param {Event} event */
  function noteAnswer({ type, target }) {
    if (!target) return;
    if (type === "close") openChannels.delete(target);
    if (usedSockets.has(target)) lastSocketMessage = now();
    if (usedSockets.has(target) && hasSentOnSocket) answerCount += 1;
    overdue.delete(target);
    if (unanswered.delete(target)) onAnswer();
  }

  for (const kind of ["WebSocket", "Worker", "SharedWorker", "EventSource"]) {
    afterConstructing(kind, (made, [url]) => {
      if (made.port) sharedWorkerUrls.add(new URL(url, document.baseURI).href);
      const channel = made.port ?? made;
      openChannels.add(channel);
      for (const type of ["open", "message", "error", "close"]) {
        channel.addEventListener(type, noteAnswer);
      }
      if (kind === "WebSocket") expectAnswer(channel, kind);
    });
  }

  /** @type {[object, string, string][]} */
  const senders = [
    [WebSocket.prototype, "send", "WebSocket"],
    [Worker.prototype, "postMessage", "worker"],
    [MessagePort.prototype, "postMessage", "worker"],
  ];
  for (const [prototype, method, kind] of senders) {
    intercept(prototype, method, (original, channel, args) => {
      if (openChannels.has(channel)) expectAnswer(channel, kind);
      hasSentOnSocket ||= kind === "WebSocket" && isTracking();
      return Reflect.apply(original, channel, args);
    });
  }
  intercept(Worker.prototype, "terminate", (original, worker, args) => {
    for (const channels of [openChannels, unanswered, overdue]) channels.delete(worker);
    return Reflect.apply(original, worker, args);
  });
}

/** Return whether a socket or a worker could change the page without being asked. */
export function hasOpenChannel() {
  return openChannels.size > 0;
}

/**
 * Return the kind of a channel that has not finished answering the action, or "".
 * @param {boolean} hasContentChanged If it has not, a socket may only have acknowledged so far.
 */
export function awaitedChannel(hasContentChanged) {
  const [kind] = unanswered.values();
  if (kind) return kind;
  const isBuildingPage = isStarting && answerCount >= MIN_MESSAGES_OF_STREAM;
  const maxGapMs = isBuildingPage ? MAX_GAP_AT_START_MS : MAX_MESSAGE_GAP_MS;
  const mayGoOn = now() - lastSocketMessage < maxGapMs || (hasSentOnSocket && !hasContentChanged);
  return mayGoOn ? "WebSocket" : "";
}

/** Stop waiting for answers, because the action is over. */
export function giveUpOnChannels() {
  for (const [channel, kind] of unanswered) overdue.set(channel, kind);
  unanswered.clear();
  usedSockets.clear();
  lastSocketMessage = -Infinity;
  isStarting = hasSentOnSocket = false;
}

/** Wait again for the answers that earlier actions gave up on, and for any socket's messages. */
export function resumeChannels() {
  for (const [channel, kind] of overdue) unanswered.set(channel, kind);
  overdue.clear();
  for (const channel of openChannels) usedSockets.add(channel);
}

/**
 * Call a function with each new instance of a global class.
 * @param {string} className
 * @param {(instance: any, args: any[]) => void} callback
 */
function afterConstructing(className, callback) {
  const original = Reflect.get(globalThis, className);
  if (!original) return;
  const watched = new Proxy(original, {
    construct(target, args, newTarget) {
      const instance = Reflect.construct(target, args, newTarget);
      callback(instance, args);
      return instance;
    },
  });
  original.prototype.constructor = watched;
  Reflect.set(globalThis, className, watched);
}
