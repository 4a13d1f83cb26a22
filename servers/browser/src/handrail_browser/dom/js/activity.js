// Tracks the work that an input starts in the page, so that the server can wait for its end:
// changes to the DOM, timers, animation frames, and response bodies that are being read.

import { intercept, now } from "./builtins.js";
import { noteMutations, recordVisibleChanges } from "./transient.js";
import { isShortTextAnimation } from "./visibility.js";

const QUIET_MS = 25;
const MIN_CHECK_INTERVAL_MS = 5;
const MAX_TIMER_MS = 500;
// A timer that keeps setting the next one is a clock or a poll, and has no end to wait for.
const MAX_TIMER_CHAIN = 4;
const SCROLLING_KEY = /^(Page|Arrow|Home|End| )/;
const ALL_MUTATIONS = { subtree: true, childList: true, attributes: true, characterData: true };

/** @type {Set<number | Promise<unknown>>} Timers that have not fired, and bodies being read. */
const pendingWork = new Set();
// Tracking is on from the start of a document, and from each input, until the next capture.
let isTracking = true;
// How many timers in a row led to the callback that is running now.
let currentChainLength = 0;
let downloadRequested = false;
let lastActivity = now();

export function startTracking() {
  isTracking = true;
}

export function stopTracking() {
  isTracking = false;
  pendingWork.clear();
}

function noteActivity() {
  lastActivity = now();
}

const observer = new MutationObserver((mutations) => {
  noteActivity();
  if (isTracking) noteMutations(mutations);
});

/**
 * Wait until the DOM is quiet and no tracked work is left, or until the limit.
 * @param {number} limitMs
 * @returns {Promise<boolean>} Whether a link has asked for a download since the last wait.
 */
export async function waitUntilQuiet(limitMs) {
  const deadline = now() + limitMs;
  noteActivity();
  observer.observe(document, ALL_MUTATIONS);
  await new Promise((resolve) => {
    const check = () => {
      const quietMs = now() - lastActivity;
      const isBusy =
        quietMs < QUIET_MS ||
        pendingWork.size > 0 ||
        document.getAnimations().some(isShortTextAnimation);
      if (!isBusy || now() >= deadline) {
        resolve(undefined);
        return;
      }
      if (quietMs >= QUIET_MS) recordVisibleChanges();
      setTimeout(check, Math.max(QUIET_MS - quietMs, MIN_CHECK_INTERVAL_MS));
    };
    setTimeout(check, QUIET_MS);
  });
  const result = downloadRequested;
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
      currentChainLength = chainLength;
      try {
        return Reflect.apply(callback, this, callbackArgs);
      } finally {
        currentChainLength = 0;
      }
    }
    /** @type {number} */
    const id = Reflect.apply(original, self, [trackedCallback, delay, ...rest]);
    const isLong = delay > MAX_TIMER_MS;
    if (chainLength <= MAX_TIMER_CHAIN && !isLong) pendingWork.add(keyOf(id));
    return id;
  });
  intercept(globalThis, cancelName, (original, self, args) => {
    const [id] = args;
    pendingWork.delete(keyOf(id));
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
 * A key scrolls during the next frames, and only then does a long list draw more rows. These
 * frames count as pending work, because `requestAnimationFrame` is tracked.
 * @param {KeyboardEvent} event
 */
function waitForKeyScroll({ key }) {
  if (SCROLLING_KEY.test(key)) requestAnimationFrame(() => requestAnimationFrame(noteActivity));
}

addEventListener("keydown", waitForKeyScroll, true);
addEventListener("scroll", noteActivity, true);

globalThis.navigation?.addEventListener("navigate", (event) => {
  if (event.downloadRequest !== null) downloadRequested = true;
});
