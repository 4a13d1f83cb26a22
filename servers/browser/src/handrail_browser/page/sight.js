// What is laid out, yet cannot be seen: a menu that is faded out, folded shut or slid aside.
// In doubt an element is in sight, as is whatever scrolling or a screen reader would bring out.

const EVERYWHERE = { left: -Infinity, right: Infinity };
const NOWHERE = { left: Infinity, right: -Infinity };
const BOXLESS = /^(inline$|contents|table-|ruby)/; // these go where their parents go

// An element's sight says whether it is `hidden`, and in which stretch from left to right its
// children show: `flow`, or `placed` for absolute ones, which only a positioned ancestor clips.
class Sights {
  changing = new Set(
    document
      .getAnimations()
      .filter(changesSight)
      .map(({ effect }) => effect.target),
  );

  at(element) {
    if (element) {
      const style = getComputedStyle(element);
      return this.within(this.at(parentOf(element)), element, style, style.display);
    }
    const { direction } = getComputedStyle(document.body ?? document.documentElement);
    const flow = direction === "rtl" ? EVERYWHERE : { left: -scrollX, right: Infinity };
    return { hidden: false, flow, placed: flow };
  }

  // The sight of the parent itself, where the element has no say.
  within(outer, element, style, display) {
    if (outer.faded) return outer;
    if (!outer.hidden && this.changing.has(element)) return unbounded();
    if (style.opacity === "0" && !mayFadeIn(element, style)) return { hidden: true, faded: true };
    if (BOXLESS.test(display) || /^(html|body)$/.test(element.localName)) return outer;
    return sightOfBox(outer, element, style);
  }
}

const isInSight = (element) => isShown(element) && !new Sights().at(element).hidden;
const unbounded = () => ({ hidden: false, flow: EVERYWHERE, placed: EVERYWHERE });

function sightOfBox(outer, element, style) {
  const box = element.getBoundingClientRect();
  const { position, overflowX } = style;
  if (position === "absolute" && isForScreenReaders(box)) return unbounded();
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

// By custom, their text is put in one pixel, or some 9,999 px to the left.
const isForScreenReaders = (box) =>
  (box.width === 1 && box.height === 1) || box.right + scrollX < -5000;

// Text further down often does, once it is scrolled to.
const mayFadeIn = (element, { position }) =>
  /static|relative/.test(position) && element.getBoundingClientRect().top >= innerHeight;

const isShut = (element, { overflowY }) =>
  !element.clientWidth || (!element.clientHeight && overflowY !== "visible");

function clipped(room, box, overflow) {
  if (overflow === "auto" || overflow === "scroll") return EVERYWHERE;
  return { left: Math.max(room.left, box.left), right: Math.min(room.right, box.right) };
}

// Wraps the nodes from `start` on. A field, an icon or a sign alone is left as it is: that is
// transparent to be drawn anew, or until it is hovered.
function markHidden(out, start) {
  if (out[start]?.kind === "cell") return markHidden(out[start].children, 0);
  if (!out.slice(start).some(canBeRead)) return;
  const unmarked = (child) => (child.kind === "hidden" ? child.children : child);
  out.push({ kind: "hidden", children: out.splice(start).flatMap(unmarked) });
}

const canBeRead = (node) =>
  typeof node === "string"
    ? /[\p{L}\p{N}]/u.test(node)
    : node.kind === "frame" || node.children?.some(canBeRead);
