// Finds where the mouse must go to hit an element, and drops files on elements.

import { startTracking } from "./activity.js";
import { queryAll, shadowRootOf } from "./builtins.js";
import { editorAround, takesKeysForEditor } from "./editors.js";
import {
  controlRole,
  describe,
  fieldBehind,
  isDisabled,
  isField,
  isToggle,
  mapAreasOf,
} from "./elements.js";
import { Refusal } from "./refusal.js";
import { noteMouseTarget } from "./transient.js";
import {
  attribute,
  boxesOf,
  contains,
  focusedElement,
  isRendered,
  parentOf,
  rootOf,
} from "./tree.js";
import { allAnimations, effectOf, isShortTextAnimation, isVisible } from "./visibility.js";

/**
 * The ways to scroll an element into view, in the order in which they are tried. Sideways comes
 * later, because a script also scrolls boxes that no user can, which shifts the layout.
 * @type {ScrollIntoViewOptions[]}
 */
const SCROLL_ALIGNMENTS = [
  { block: "center", inline: "nearest" },
  { block: "center", inline: "center" },
  { block: "end", inline: "center" },
  { block: "start", inline: "center" },
];
// The points of a box that are tried, as fractions of its width and its height.
const TRIED_POINTS = [
  [0.5, 0.5],
  [0.1, 0.5],
  [0.9, 0.5],
  [0.5, 0.1],
  [0.5, 0.9],
];
export const viewport = /** @type {VisualViewport} */ (visualViewport);
const MAX_WIDGET_LEVELS = 3;
const MAX_WIDGET_HEIGHT = 80;
const MIN_CLICKABLE_WIDTH = 2;
const MAX_PAINT_WAIT_MS = 100;

/**
 * The last point that was found, with the element's position and the focus at that time.
 * @type {{element: Element, point: Point, position: string, focus: Element | null} | undefined}
 */
let lastTarget;

/**
 * Scroll an element into view if needed, and return a point at which the mouse hits it.
 * @param {PageElement} target
 * @param {{allowDisabled: boolean, allowCovered: boolean}} options
 * @returns {Point}
 */
export function findMousePoint(target, { allowDisabled, allowCovered }) {
  startTracking(); // `document.write` removes the listeners that would do this.
  lastTarget = undefined;
  noteMouseTarget(target);
  if (target.localName === "area") return toMouseCoordinates(centerOfMapArea(target));
  if (target.localName === "option" && !boxesOf(target).length) {
    throw new Refusal("nativeSelect", "is an option of a <select>");
  }
  const element = visibleStandIn(target);
  requireUsable(element, { allowDisabled });
  if (isMoving(element)) throw new Refusal("conflict", "keeps moving", { retry: true });

  let found = findUncoveredPoint(element);
  for (const alignment of SCROLL_ALIGNMENTS) {
    if (found.point) break;
    if (found.cover && allowCovered) {
      const [firstPoint] = pointsInViewport(element);
      return toMouseCoordinates(firstPoint);
    }
    element.scrollIntoView({ ...alignment, behavior: "instant" });
    found = findUncoveredPoint(element);
  }
  if (!found.point) throw whyUnreachable(element, found.cover);
  const position = positionOf(element);
  lastTarget = { element, point: found.point, position, focus: focusedElement() };
  return toMouseCoordinates(found.point);
}

/**
 * Refuse an element that is disabled or not rendered.
 * @param {PageElement} element
 */
export function requireUsable(element, { allowDisabled = false } = {}) {
  if (!allowDisabled && isDisabled(fieldBehind(element))) {
    throw new Refusal("conflict", "is disabled", { retry: true });
  }
  if (!isRendered(element) && getComputedStyle(element).display !== "contents") {
    throw new Refusal("conflict", "is hidden", { retry: true });
  }
}

/**
 * Return whether pressing the button has moved the last target from under the mouse. That happens
 * when the press takes the focus from a field, whose error message then appears or disappears.
 */
export function targetMovedAway() {
  if (!lastTarget) return false;
  const { element, point, position, focus } = lastTarget;
  if (!focus || !isField(focus) || focus === focusedElement()) return false;
  if (!boxesOf(element).length || positionOf(element) === position) return false;
  const hit = elementAtPoint(point);
  return !hit || !clickReaches(hit, element);
}

/**
 * Convert a point inside a frame to this document's coordinates, and scroll it into view.
 * @param {PageElement} frame
 * @param {Point} innerPoint
 */
export async function pointOutsideFrame(frame, [x, y]) {
  /** @returns {Point} */
  const outerPoint = () => {
    const box = frame.getBoundingClientRect();
    const style = getComputedStyle(frame);
    const scale = box.width / Number(frame.offsetWidth);
    return [
      box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + x) * scale,
      box.top + (frame.clientTop + parseFloat(style.paddingTop) + y) * scale,
    ];
  };
  if (elementAtPoint(outerPoint()) !== frame) {
    frame.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    const [, outerY] = outerPoint();
    scrollBy({ top: outerY - innerHeight / 2, behavior: "instant" });
    // The browser routes the mouse to a frame by what it last painted.
    await nextPaint();
    await nextPaint();
  }
  const hit = elementAtPoint(outerPoint());
  if (hit !== frame) throw coveredBy(hit);
  return toMouseCoordinates(outerPoint());
}

/**
 * Drop files and data on an element, as if they were dragged in from outside the browser.
 * @param {Element} element
 * @param {{files: {name: string, type: string, base64: string}[], data: object}} dropped
 */
export function drop(element, { files, data }) {
  startTracking();
  const dataTransfer = new DataTransfer();
  for (const { name, type, base64 } of files) {
    const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], name, { type }));
  }
  for (const [type, text] of Object.entries(data)) dataTransfer.setData(type, text);
  const { x, y, width, height } = element.getBoundingClientRect();
  const init = {
    dataTransfer,
    bubbles: true,
    cancelable: true,
    composed: true,
    clientX: x + width / 2,
    clientY: y + height / 2,
  };
  const dispatch = (/** @type {string} */ type) => element.dispatchEvent(new DragEvent(type, init));
  dispatch("dragenter");
  // An element accepts a drop by cancelling `dragover`.
  const accepts = !dispatch("dragover");
  dispatch(accepts ? "drop" : "dragleave");
  if (!accepts) throw new Refusal("conflict", "does not accept a drop");
}

/**
 * Return what a user clicks for a field that is hidden, tiny or off the page: its label, its
 * editor or its widget. Else return the element.
 * @param {PageElement} element
 * @returns {PageElement}
 */
function visibleStandIn(element) {
  if (takesKeysForEditor(element)) return editorAround(element);
  if (!isField(element)) return element;
  const box = element.getBoundingClientRect();
  if (isRendered(element) && box.width >= MIN_CLICKABLE_WIDTH && box.right >= 0) return element;
  const label = [...(element.labels ?? [])].find(isRendered);
  if (label || !isRendered(element)) return label ?? element;
  const isDrawn = isToggle(element) || controlRole(element) === "combobox";
  return isDrawn ? widgetAround(element) : element;
}

/**
 * Return the box in which a widget draws itself around its field: the outermost of the nearest few
 * that is no higher than a line or two, and that holds no other field or link.
 * @param {PageElement} field
 * @returns {PageElement}
 */
function widgetAround(field) {
  let widget = field;
  for (let level = 0; level < MAX_WIDGET_LEVELS; level += 1) {
    const outer = parentOf(widget);
    if (!outer || outer === document.body) break;
    const others = queryAll(outer, "input:not([type=hidden]), a[href], button[type=submit]");
    const isTall = outer.getBoundingClientRect().height > MAX_WIDGET_HEIGHT;
    if (isTall || others.some((other) => other !== field)) break;
    widget = outer;
    if (isToggle(field)) break;
  }
  return widget;
}

/**
 * Return a `point` at which a click reaches the element, or else the `cover` that is in the way.
 * @param {Element} element
 * @returns {{point?: Point, cover?: Element}}
 */
function findUncoveredPoint(element) {
  let cover;
  let pointOnInnerControl;
  for (const point of pointsInViewport(element)) {
    const hit = elementAtPoint(point);
    if (!hit) continue;
    if (!clickReaches(hit, element)) cover ??= hit;
    else if (isInInnerControl(hit, element)) pointOnInnerControl ??= point;
    else return { point };
  }
  return { point: pointOnInnerControl, cover };
}

/**
 * Yield points of an element that are in the viewport, starting with the middle.
 * @param {Element} element
 * @returns {Generator<Point>}
 */
function* pointsInViewport(element) {
  for (const box of boxesOf(element)) {
    const left = Math.max(box.left, 0);
    const right = Math.min(box.right, innerWidth);
    const top = Math.max(box.top, 0);
    const bottom = Math.min(box.bottom, innerHeight);
    if (left >= right || top >= bottom) continue;
    for (const [across, down] of TRIED_POINTS) {
      yield [left + (right - left) * across, top + (bottom - top) * down];
    }
  }
}

/**
 * Return the topmost element at a point, also inside shadow roots.
 * @param {Point} point
 */
export function elementAtPoint([x, y]) {
  let element = document.elementFromPoint(x, y);
  while (element) {
    const root = shadowRootOf(element);
    const inner = root?.elementFromPoint(x, y);
    if (!inner || rootOf(inner) !== root) break;
    element = inner;
  }
  return element;
}

/**
 * Return whether a click on `hit` counts as a click on `element`.
 * @param {Element} hit
 * @param {Element} element
 */
function clickReaches(hit, element) {
  if (contains(element, hit) || hit.closest("label")?.control === element) return true;
  // A hit on slotted text is reported as a hit on the shadow host.
  if (element.assignedSlot === null && hit === rootOf(element).host) return true;
  // A drop-down draws its choice over the field that takes the keys.
  const isDrawnOver = isField(element) && controlRole(element) === "combobox";
  if (isDrawnOver && contains(widgetAround(element), hit)) return true;
  // A styled checkbox is transparent, and lies under its own picture.
  return (
    isToggle(element) &&
    getComputedStyle(element).opacity === "0" &&
    hit.parentElement === element.parentElement
  );
}

/**
 * Return whether `hit` belongs to another control inside `element`. A click on a card is not
 * meant for the button in its middle.
 * @param {Element | undefined} hit
 * @param {Element} element
 */
function isInInnerControl(hit, element) {
  for (let inner = hit; inner && inner !== element; inner = parentOf(inner)) {
    if (controlRole(inner)) return true;
  }
  return false;
}

/**
 * Return the center of an area of an image map, which has no box of its own.
 * @param {PageElement} area
 * @returns {Point}
 */
function centerOfMapArea(area) {
  const image = [...document.images].find((candidate) => mapAreasOf(candidate).includes(area));
  if (!image) throw new Refusal("conflict", "is hidden");
  image.scrollIntoView({ block: "nearest", behavior: "instant" });
  const { left, top } = image.getBoundingClientRect();
  const numbers = attribute(area, "coords").split(",").map(Number);
  if (area.shape === "circle") {
    const [x, y] = numbers;
    return [left + x, top + y];
  }
  const xs = numbers.filter((_, index) => index % 2 === 0);
  const ys = numbers.filter((_, index) => index % 2 === 1);
  return [left + mean(xs), top + mean(ys)];
}

/** @param {number[]} numbers */
function mean(numbers) {
  return numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
}

/**
 * Return whether a short animation is moving an element or one of its ancestors.
 * @param {Element} element
 */
function isMoving(element) {
  return allAnimations()
    .filter(isShortTextAnimation)
    .map(effectOf)
    .filter((effect) => contains(effect.target, element))
    .flatMap((effect) => effect.getKeyframes())
    .some((keyframe) => keyframe.transform || keyframe.translate);
}

/**
 * Return the refusal that says why the mouse cannot hit an element.
 * @param {Element} element
 * @param {Element | undefined} cover
 */
function whyUnreachable(element, cover) {
  if (!isVisible(element)) return new Refusal("conflict", "is hidden", { retry: true });
  if (getComputedStyle(element).pointerEvents === "none") {
    const problem = "ignores the mouse, as if disabled or behind a dialog";
    return new Refusal("conflict", problem, { retry: true });
  }
  return coveredBy(cover);
}

/**
 * Return the refusal for a point at which the mouse hits another element, or none at all.
 * @param {Element | null | undefined} cover
 */
function coveredBy(cover) {
  if (!cover) return new Refusal("conflict", "is outside the page's visible area", { retry: true });
  return new Refusal("covered", `is covered by ${describe(cover)}`, { retry: true });
}

/**
 * Return an element's top left corner as a string, which is easy to compare.
 * @param {Element} element
 */
function positionOf(element) {
  const { left, top } = element.getBoundingClientRect();
  return `${left},${top}`;
}

/**
 * The mouse counts from the visual viewport, which a phone's browser pans over the layout.
 * @param {Point} point
 * @returns {Point}
 */
export function toMouseCoordinates([x, y]) {
  return [x - viewport.offsetLeft, y - viewport.offsetTop];
}

/** Wait until the browser has painted. There is a limit, since it never paints an unseen frame. */
export function nextPaint() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, MAX_PAINT_WAIT_MS);
  });
}
