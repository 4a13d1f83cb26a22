// Tracks the work that an input starts in the page, so that the server can wait for its end:
// changes to the DOM, timers, animations, response bodies that are being read, and messages.

import { forgetChangedBlocks } from "./blocks.js";
import { intercept, now } from "./builtins.js";
import {
  awaitedChannel,
  giveUpOnChannels,
  hasOpenChannel,
  resumeChannels,
  sharedWorkerUrls,
  watchChannels,
} from "./channels.js";
import { noteLooks } from "./looks.js";
import { noteMutations, recordVisibleChanges } from "./transient.js";
import { allAnimations, isShortTextAnimation } from "./visibility.js";

const QUIET_MS = 25;
const MIN_CHECK_INTERVAL_MS = 5;
// If nothing has changed yet, a socket or a worker gets this long to push the action's result.
const PUSH_WAIT_MS = 350;
const MAX_TIMER_MS = 500;
const MAX_REPORTED_TIMER_MS = 10_000;
// A timer that keeps setting the next one is a clock or a poll, and has no end to wait for.
const MAX_TIMER_CHAIN = 4;
const SCROLLING_KEY = /^(Page|Arrow|Home|End| )/;
const ALL_MUTATIONS = {
  subtree: true,
  childList: true,
  attributeOldValue: true,
  characterData: true,
};

/** @type {Set<number | Promise<unknown>>} Timers that have not fired, and bodies being read. */
const pendingWork = new Set();
/** @type {Map<number, number>} When each timer is due that is too long to wait for. */
const longTimers = new Map();
// Tracking is on from the start of a document, and from each input, until the next capture.
let isTracking = true;
// How many timers in a row led to the callback that is running now.
let currentChainLength = 0;
let downloadRequested = false;
let lastActivity = now();
let hasContentChanged = true;
let changes = 0;

export function startTracking() {
  isTracking = true;
  changes += 1;
}

/** Return a number that grows with each input, each move of the focus and each mutation. */
export function changeCount() {
  return changes;
}

/** Start to track, and wait again for the answers that earlier actions gave up on. */
export function resumeTracking() {
  startTracking();
  resumeChannels();
}

/** Stop tracking, and return in how many seconds the last of the action's long timers is due. */
export function stopTracking() {
  const timerMs = Math.max(0, ...[...longTimers.values()].map((due) => due - now()));
  isTracking = false;
  hasContentChanged = false;
  pendingWork.clear();
  longTimers.clear();
  giveUpOnChannels();
  observer.observe(document, ALL_MUTATIONS);
  return Math.ceil(timerMs / 1000);
}

function noteActivity() {
  lastActivity = now();
}

const observer = new MutationObserver((mutations) => {
  noteActivity();
  changes += 1;
  forgetChangedBlocks(mutations);
  if (!isTracking) return;
  hasContentChanged ||= mutations.some(({ type }) => type !== "attributes");
  noteMutations(mutations);
  noteLooks(mutations);
});

/**
 * Wait until the DOM is quiet and no tracked work is left, or until the limit. `Quiet` in
 * actions/settle.py describes the result.
 * @param {number} limitMs
 */
export async function waitUntilQuiet(limitMs) {
  const started = now();
  const elements = document.getElementsByTagName("*");
  const countBefore = elements.length;
  noteActivity();
  observer.observe(document, ALL_MUTATIONS);
  await new Promise((resolve) => {
    const check = () => {
      const quietMs = now() - lastActivity;
      const mayBePushed = !hasContentChanged && hasOpenChannel() && now() - started < PUSH_WAIT_MS;
      const isBusy =
        quietMs < QUIET_MS ||
        pendingWork.size > 0 ||
        mayBePushed ||
        awaitedChannel(hasContentChanged) ||
        allAnimations().some(isShortTextAnimation);
      if (!isBusy || now() - started >= limitMs) {
        resolve(undefined);
        return;
      }
      if (quietMs >= QUIET_MS) recordVisibleChanges();
      setTimeout(check, Math.max(QUIET_MS - quietMs, MIN_CHECK_INTERVAL_MS));
    };
    setTimeout(check, QUIET_MS);
  });
  const result = {
    download_requested: downloadRequested,
    awaited_channel: awaitedChannel(hasContentChanged),
    has_grown: elements.length > countBefore,
    shared_worker_urls: [...sharedWorkerUrls],
  };
  downloadRequested = false;
  return result;
}

/**
 * Count each short timer of one kind as pending work, until it fires or is cancelled.
 * @param {string} startName The global function that starts such a timer.
 * @param {string} cancelName The one that cancels it.
 * @param {(id: number) => number} keyOf Turns a timer's id into its key in `pendingWork`.
 */
function trackTimers(startName, cancelName, keyOf) {
  intercept(globalThis, startName, (original, self, args) => {
    const [callback, delay, ...rest] = args;
    if (typeof callback !== "function") return Reflect.apply(original, self, args);
    const chainLength = isTracking ? currentChainLength + 1 : Infinity;
    /**
     * @this {unknown}
     * @param {unknown[]} callbackArgs
     */
    function trackedCallback(...callbackArgs) {
      if (pendingWork.delete(keyOf(id))) noteActivity();
      longTimers.delete(keyOf(id));
      currentChainLength = chainLength;
      try {
        return Reflect.apply(callback, this, callbackArgs);
      } finally {
        currentChainLength = 0;
      }
    }
    /** @type {number} */
    const id = Reflect.apply(original, self, [trackedCallback, delay, ...rest]);
    if (chainLength > MAX_TIMER_CHAIN || delay > MAX_REPORTED_TIMER_MS) return id;
    if (delay > MAX_TIMER_MS) longTimers.set(keyOf(id), now() + Number(delay));
    else pendingWork.add(keyOf(id));
    return id;
  });
  intercept(globalThis, cancelName, (original, self, args) => {
    const [id] = args;
    pendingWork.delete(keyOf(id));
    longTimers.delete(keyOf(id));
    return Reflect.apply(original, self, args);
  });
}

/**
 * Count each call of a method that reads a response body as pending work, until it has finished.
 * The server treats a fetch as over once it is answered, so only this covers a slow body.
 * @param {object} prototype
 * @param {string} methodName
 */
function trackBodyReader(prototype, methodName) {
  intercept(prototype, methodName, (original, self, args) => {
    const reading = Reflect.apply(original, self, args);
    if (!isTracking) return reading;
    pendingWork.add(reading);
    return reading.finally(() => {
      if (pendingWork.delete(reading)) noteActivity();
    });
  });
}

trackTimers("setTimeout", "clearTimeout", (id) => id);
trackTimers("setInterval", "clearInterval", (id) => id);
// Animation frames are numbered separately from timers, so their keys are negative.
trackTimers("requestAnimationFrame", "cancelAnimationFrame", (id) => -id);

for (const methodName of ["json", "text", "blob", "arrayBuffer", "formData"]) {
  trackBodyReader(Response.prototype, methodName);
}
trackBodyReader(ReadableStreamDefaultReader.prototype, "read");

watchChannels(() => isTracking, noteActivity);

// An observer of the document does not see into shadow roots.
intercept(Element.prototype, "attachShadow", (original, host, args) => {
  const root = Reflect.apply(original, host, args);
  observer.observe(root, ALL_MUTATIONS);
  return root;
});

for (const type of ["pointermove", "pointerdown", "keydown", "beforeinput", "resize"]) {
  addEventListener(type, startTracking, true);
}

// The answer to a dialog is an input too.
for (const dialog of ["alert", "confirm", "prompt"]) {
  intercept(globalThis, dialog, (original, self, args) => {
    const answer = Reflect.apply(original, self, args);
    startTracking();
    return answer;
  });
}

/**
 * A key or the wheel scrolls during the next frames, and only then does a long list draw more
 * rows. These frames count as pending work, because `requestAnimationFrame` is tracked.
 */
export function waitForScroll() {
  startTracking();
  requestAnimationFrame(() => requestAnimationFrame(noteActivity));
}

addEventListener("keydown", ({ key }) => SCROLLING_KEY.test(key) && waitForScroll(), true);
addEventListener("wheel", waitForScroll, { capture: true, passive: true });
// A field that was typed into has changed, although no mutation says so.
addEventListener("input", () => (hasContentChanged = true), true);
addEventListener("scroll", noteActivity, true);
addEventListener("focusin", () => (changes += 1), true);

globalThis.navigation?.addEventListener("navigate", (event) => {
  if (event.downloadRequest !== null) downloadRequested = true;
});
