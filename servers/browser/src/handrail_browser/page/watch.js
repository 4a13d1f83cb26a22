// Runs before the page's own scripts, to learn what the DOM cannot tell afterwards: which
// elements listen for the mouse, which hide a shadow root, and what an input has set in motion.

const QUIET_MS = 25;
const LONGEST_TIMER_MS = 500;
// A timer that keeps setting the next one is a clock or a poll, and has no end to wait for.
const LONGEST_TIMER_CHAIN = 4;
const MOUSE_EVENTS = new Set([
  "click", "dblclick", "contextmenu", "mousedown", "mouseup", "pointerdown", "pointerup", "drop",
]);
const REVEALING = /^(opacity|visibility|display|height|maxHeight|width|transform|translate)$/;

// A page may replace any of these.
const { setTimeout, Promise, MutationObserver } = globalThis;
const { stringify } = JSON;
const now = performance.now.bind(performance);

const listening = new WeakSet();
const shadowRoots = new WeakMap();
const timers = new Set();
let armed = true; // until the document has first settled, and again from each input
let chain = 0;
let lastActivity = now();

const observer = new MutationObserver(() => {
  lastActivity = now();
});
const OBSERVED = { subtree: true, childList: true, attributes: true, characterData: true };

function wrap(owner, name, apply) {
  owner[name] = new Proxy(owner[name], { apply });
}

wrap(EventTarget.prototype, "addEventListener", (original, target, args) => {
  if (target && MOUSE_EVENTS.has(args[0])) listening.add(target);
  return Reflect.apply(original, target, args);
});

wrap(Element.prototype, "attachShadow", (original, host, args) => {
  const root = Reflect.apply(original, host, args);
  shadowRoots.set(host, root);
  observer.observe(root, OBSERVED);
  return root;
});

for (const kind of ["Timeout", "Interval"]) {
  wrap(globalThis, `set${kind}`, (original, self, args) => {
    const [callback, delay, ...rest] = args;
    if (typeof callback !== "function") return Reflect.apply(original, self, args);
    const link = armed ? chain + 1 : Infinity;
    const timed = function (...given) {
      if (timers.delete(id)) lastActivity = now();
      chain = link;
      try {
        return Reflect.apply(callback, this, given);
      } finally {
        chain = 0;
      }
    };
    const id = Reflect.apply(original, self, [timed, delay, ...rest]);
    if (link <= LONGEST_TIMER_CHAIN && !(delay > LONGEST_TIMER_MS)) timers.add(id);
    return id;
  });
  wrap(globalThis, `clear${kind}`, (original, self, args) => {
    timers.delete(args[0]);
    return Reflect.apply(original, self, args);
  });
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

const shadowOf = (element) => element.shadowRoot ?? shadowRoots.get(element);

// A short animation that is on its way to show, hide or move some text.
function isRevealing(animation) {
  const left = animation.effect?.getComputedTiming().endTime - animation.currentTime;
  if (animation.playState !== "running" || !(left <= LONGEST_TIMER_MS)) return false;
  if (!animation.effect.target?.textContent.trim()) return false;
  const properties = animation.effect.getKeyframes().flatMap(Object.keys);
  return properties.some((name) => REVEALING.test(name));
}

// Resolves once the DOM is quiet and no timer of the input is left, or after `limit` ms.
function quiet(limit) {
  const end = now() + limit;
  lastActivity = now();
  observer.observe(document, OBSERVED);
  return new Promise((resolve) => {
    const check = () => {
      const silence = now() - lastActivity;
      const busy = silence < QUIET_MS || timers.size || document.getAnimations().some(isRevealing);
      if (!busy || now() >= end) resolve();
      else setTimeout(check, Math.max(QUIET_MS - silence, 5));
    };
    setTimeout(check, QUIET_MS);
  });
}

function disarm() {
  armed = false;
  timers.clear();
}
