// What is laid out, yet cannot be seen: a menu that is faded out, folded shut or slid aside.
// In doubt an element is in sight, as is whatever scrolling or a screen reader would bring out.

const EVERYWHERE = { left: -Infinity, right: Infinity };
const NOWHERE = { left: Infinity, right: -Infinity };
const FOR_SCREEN_READERS = -5000; // by custom, their text is put some 9,999 px to the left
const BOXLESS = /^(inline$|contents|table-|ruby)/; // these go where their parents go

// `flow` is the stretch from left to right in which children show. `placed` is the same for those
// that are positioned absolutely, which only a positioned ancestor clips.
function sightOfPage() {
  const { direction } = getComputedStyle(document.body ?? document.documentElement);
  const flow = direction === "rtl" ? EVERYWHERE : { left: -scrollX, right: Infinity };
  return { hidden: false, flow, placed: flow };
}

// An element's sight, from its parent's. It is the same object if the element has no say.
function sightOf(element, style, display, outer) {
  if (outer.faded) return outer;
  if (style.opacity === "0" && staysFaded(element, style)) return { hidden: true, faded: true };
  if (BOXLESS.test(display) || /^(html|body)$/.test(element.localName)) return outer;

  const box = element.getBoundingClientRect();
  const { position, overflowX } = style;
  if (box.right < FOR_SCREEN_READERS - scrollX && position === "absolute")
    return { hidden: false, flow: EVERYWHERE, placed: EVERYWHERE };
  const fixed = position === "fixed" && !element.offsetParent;
  const inFlow = position !== "absolute" && position !== "fixed";
  const room = fixed ? { left: 0, right: innerWidth } : inFlow ? outer.flow : outer.placed;
  const scaledAway = (!box.width && element.offsetWidth) || (!box.height && element.offsetHeight);
  const offScreen = fixed && box.height && (box.bottom <= 0 || box.top >= innerHeight);
  const aside = box.left >= room.right || Math.max(box.right, box.left + 1) <= room.left;
  const shut = overflowX !== "visible" && isShut(element, style);
  const hidden = Boolean(scaledAway || offScreen || aside || shut);

  let flow = offScreen ? NOWHERE : room;
  if (overflowX !== "visible") flow = hidden ? NOWHERE : clipped(room, box, overflowX);
  return { hidden, flow, placed: position === "static" ? outer.placed : flow };
}

// Text further down often fades in once it is scrolled to.
function staysFaded(element, { position }) {
  const inFlow = position === "static" || position === "relative";
  if (inFlow && element.getBoundingClientRect().top >= innerHeight) return false;
  return !element.getAnimations().some(({ playState }) => playState === "running");
}

const isShut = (element, { overflowY }) =>
  !element.clientWidth || (!element.clientHeight && overflowY !== "visible");

function clipped(room, box, overflow) {
  const reachable = overflow === "auto" || overflow === "scroll" || box.width <= 1;
  if (reachable) return EVERYWHERE;
  return { left: Math.max(room.left, box.left), right: Math.min(room.right, box.right) };
}

function sightAt(element) {
  if (!element) return sightOfPage();
  const style = getComputedStyle(element);
  return sightOf(element, style, style.display, sightAt(parentOf(element)));
}

const isInSight = (element) => isShown(element) && !sightAt(element).hidden;
