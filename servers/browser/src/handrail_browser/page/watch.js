// Runs before the page's own scripts, to learn what the DOM cannot tell afterwards: which
// elements listen for the mouse, which hide a shadow root or a role, and what an input has set in
// motion.

// A page may replace any of these.
const { getComputedStyle, setTimeout, Map, Promise, Reflect, Set, WeakRef } = globalThis;
const { stringify } = JSON;
const queries = {
  [Node.ELEMENT_NODE]: Element.prototype.querySelectorAll,
  [Node.DOCUMENT_NODE]: Document.prototype.querySelectorAll,
  [Node.DOCUMENT_FRAGMENT_NODE]: DocumentFragment.prototype.querySelectorAll,
};
const all = (root, selector) => [...queries[root.nodeType].call(root, selector)];
const now = performance.now.bind(performance);

const QUIET_MS = 25;
const LONGEST_TIMER_MS = 500;
// A timer that keeps setting the next one is a clock or a poll, and has no end to wait for.
const LONGEST_TIMER_CHAIN = 4;
const MOUSE_EVENTS = new Set([
  "click",
  "dblclick",
  "contextmenu",
  "mousedown",
  "mouseup",
  "pointerdown",
  "pointerup",
  "mouseenter",
  "drop",
]);
const SCROLLING_KEY = /^(Page|Arrow|Home|End| )/;
const REVEALING = new Set([
  ...["opacity", "visibility", "display", "transform", "translate", "scale"],
  ...["width", "height", "maxWidth", "maxHeight", "gridTemplateRows"],
  ...["left", "right", "top", "bottom", "marginLeft", "marginRight"],
]);

const listening = new WeakMap(); // to the types of mouse event
const shadowRoots = new WeakMap();
const internals = new WeakMap();
const awaited = new Set(); // timers, and bodies being read
let armed = true; // until the document has first settled, and again from each input
let chain = 0;
let downloading = false;
let lastActivity = now();

function stir() {
  lastActivity = now();
}

const observer = new MutationObserver((records) => {
  stir();
  if (armed) noteTouched(records);
});
const OBSERVED = { subtree: true, childList: true, attributes: true, characterData: true };

function wrap(owner, name, apply) {
  owner[name] = new Proxy(owner[name], { apply });
}

wrap(EventTarget.prototype, "addEventListener", (original, target, args) => {
  const [type] = args;
  if (target && MOUSE_EVENTS.has(type))
    listening.set(target, (listening.get(target) ?? new Set()).add(type));
  return Reflect.apply(original, target, args);
});

wrap(Element.prototype, "attachShadow", (original, host, args) => {
  const root = Reflect.apply(original, host, args);
  shadowRoots.set(host, root);
  observer.observe(root, OBSERVED);
  return root;
});

wrap(HTMLElement.prototype, "attachInternals", (original, element, args) => {
  internals.set(element, Reflect.apply(original, element, args));
  return internals.get(element);
});

const TIMERS = {
  setTimeout: "clearTimeout",
  setInterval: "clearInterval",
  requestAnimationFrame: "cancelAnimationFrame",
};
for (const [start, cancel] of Object.entries(TIMERS)) {
  // Frames are numbered apart from timers.
  const key = (id) => (start === "requestAnimationFrame" ? -id : id);
  wrap(globalThis, start, (original, self, args) => {
    const [callback, delay, ...rest] = args;
    if (typeof callback !== "function") return Reflect.apply(original, self, args);
    const link = armed ? chain + 1 : Infinity;
    const timed = function (...given) {
      if (awaited.delete(key(id))) stir();
      chain = link;
      try {
        return Reflect.apply(callback, this, given);
      } finally {
        chain = 0;
      }
    };
    const id = Reflect.apply(original, self, [timed, delay, ...rest]);
    if (link <= LONGEST_TIMER_CHAIN && !(delay > LONGEST_TIMER_MS)) awaited.add(key(id));
    return id;
  });
  wrap(globalThis, cancel, (original, self, args) => {
    awaited.delete(key(args[0]));
    return Reflect.apply(original, self, args);
  });
}

// A fetch is over once it is answered, unless the page is reading its body.
const BODY_READERS = [
  [Response.prototype, ["json", "text", "blob", "arrayBuffer", "formData"]],
  [ReadableStreamDefaultReader.prototype, ["read"]],
];
for (const [owner, names] of BODY_READERS) {
  for (const name of names) {
    wrap(owner, name, (original, self, args) => {
      const reading = Reflect.apply(original, self, args);
      if (!armed) return reading;
      awaited.add(reading);
      return reading.finally(() => awaited.delete(reading) && stir());
    });
  }
}

// A dialog's answer is an input too.
for (const dialog of ["alert", "confirm", "prompt"]) {
  wrap(globalThis, dialog, (original, self, args) => {
    const answer = Reflect.apply(original, self, args);
    arm();
    return answer;
  });
}

function arm() {
  armed = true;
}

for (const type of ["pointermove", "pointerdown", "keydown", "beforeinput", "resize"]) {
  addEventListener(type, arm, true);
}

// A key scrolls with the next frames, and only then does a long list draw its further rows.
const awaitFrames = () => requestAnimationFrame(() => requestAnimationFrame(stir));
addEventListener("keydown", ({ key }) => SCROLLING_KEY.test(key) && awaitFrames(), true);
addEventListener("scroll", stir, true);

globalThis.navigation?.addEventListener("navigate", (event) => {
  downloading ||= event.downloadRequest !== null;
});

const shadowOf = (element) => element.shadowRoot ?? shadowRoots.get(element);

function changesSight({ playState, effect }) {
  if (playState !== "running" || !effect?.target) return false;
  return effect.getKeyframes().some((frame) => Object.keys(frame).some((it) => REVEALING.has(it)));
}

// A short animation that is on its way to show, hide or move some text.
function isRevealing(animation) {
  const left = animation.effect?.getComputedTiming().endTime - animation.currentTime;
  if (!(left <= LONGEST_TIMER_MS) || !changesSight(animation)) return false;
  return Boolean(animation.effect.target.textContent.trim());
}

// Resolves once the DOM is quiet and nothing of the input is awaited, or after `limit` ms, with
// whether a link has asked for a download.
async function quiet(limit) {
  const end = now() + limit;
  stir();
  observer.observe(document, OBSERVED);
  await new Promise((resolve) => {
    const check = () => {
      const silence = now() - lastActivity;
      const busy = silence < QUIET_MS || awaited.size || document.getAnimations().some(isRevealing);
      if (!busy || now() >= end) return resolve();
      if (silence >= QUIET_MS) glimpse();
      setTimeout(check, Math.max(QUIET_MS - silence, 5));
    };
    setTimeout(check, QUIET_MS);
  });
  const asked = downloading;
  downloading = false;
  return asked;
}

function disarm() {
  armed = false;
  awaited.clear();
}
