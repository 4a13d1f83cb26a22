// Points in the viewport or in an element, and what scrolls under them.

import { startTracking, waitForScroll } from "./activity.js";
import { addressOf } from "./ids.js";
import { elementAtPoint, requireUsable, toMouseCoordinates, viewport } from "./mouse.js";
import { Refusal } from "./refusal.js";
import { parentOf } from "./tree.js";

/**
 * Convert a point of a screenshot of the viewport to the mouse's coordinates. A phone's browser
 * shrinks a wide page, so they may differ.
 * @param {null} _
 * @param {Offsets} offsets
 * @returns {Point}
 */
export function pointInViewport(_, [across, down]) {
  startTracking();
  const [width, height] = [viewport.width, viewport.height].map((side) => side * viewport.scale);
  const [x, y] = [toPixels(across, width), toPixels(down, height)];
  if (x < 0 || y < 0 || x > Math.max(width, innerWidth) || y > Math.max(height, innerHeight)) {
    const size = `${Math.round(width)}x${Math.round(height)}`;
    throw new Refusal("offScreen", `shows ${size} px, and ${across},${down} is outside that`);
  }
  return [x / viewport.scale, y / viewport.scale];
}

/**
 * @param {Element} element
 * @param {Offsets} offsets
 */
export function offsetsInPixels(element, [across, down]) {
  const { width, height } = element.getBoundingClientRect();
  return [toPixels(across, width), toPixels(down, height)];
}

/**
 * Scroll a point of an element into view if needed, and return it in the mouse's coordinates.
 * @param {PageElement} element
 * @param {Offsets} offsets
 */
export function pointInElement(element, offsets) {
  startTracking();
  requireUsable(element, { allowDisabled: true });
  /** @returns {Point} */
  const point = () => {
    const { left, top } = element.getBoundingClientRect();
    const [x, y] = offsetsInPixels(element, offsets);
    return [left + x, top + y];
  };
  if (!elementAtPoint(point())) {
    element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  }
  if (!elementAtPoint(point())) {
    const [x, y] = point();
    const distance = { left: x - innerWidth / 2, top: y - innerHeight / 2 };
    scrollerOf(element).scrollBy({ ...distance, behavior: "instant" });
  }
  if (!elementAtPoint(point())) throw new Refusal("invalid", "has that point outside the page");
  return toMouseCoordinates(point());
}

/**
 * Return the address of the element at a point and, if that is a frame, the point inside it.
 * @param {null} _
 * @param {Point} point
 */
export function addressAtPoint(_, [x, y]) {
  /** @type {PageElement | null} */
  const element = elementAtPoint([x + viewport.offsetLeft, y + viewport.offsetTop]);
  if (!element) throw new Refusal("invalid", "has nothing at that point");
  const { left, top } = element.getBoundingClientRect();
  const inner = [x - left - element.clientLeft, y - top - element.clientTop];
  return { address: addressOf(element), inner: element.contentWindow ? inner : null };
}

/**
 * Return where the box that scrolls an element stands. `Position` in actions/scrolling.py has it.
 * @param {Element | null} element With none, it is the page.
 */
export function scrollPosition(element) {
  const box = scrollerOf(element ?? undefined);
  const isPage = box === pageScroller();
  const shownHeight = isPage && element ? Math.min(heightOfClippingBox(element), innerHeight) : 0;
  return {
    left: Math.round(box.scrollLeft),
    top: Math.round(box.scrollTop),
    max_left: box.scrollWidth - box.clientWidth,
    max_top: box.scrollHeight - box.clientHeight,
    screen: shownHeight || box.clientHeight,
  };
}

/**
 * Scroll the page itself. The wheel would scroll whatever happens to be under the mouse.
 * @param {null} _
 * @param {Point} distance
 */
export function scrollPage(_, [left, top]) {
  waitForScroll();
  pageScroller().scrollBy({ left, top, behavior: "instant" });
}

/**
 * Return the nearest box around an element, or the element itself, that a user can scroll.
 * @param {Element | undefined} element
 */
function scrollerOf(element) {
  for (let box = element; box && box !== document.documentElement; box = parentOf(box)) {
    const hasMore = box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth;
    if (hasMore && /auto|scroll/.test(getComputedStyle(box).overflow)) return box;
  }
  return pageScroller();
}

/**
 * Return the height of the nearest box that cuts an element off, or 0. A script may scroll it.
 * @param {Element} element
 */
function heightOfClippingBox(element) {
  for (let box = parentOf(element); box; box = parentOf(box)) {
    const cutsOff = box.scrollHeight > 2 * box.clientHeight;
    if (cutsOff && getComputedStyle(box).overflowY === "hidden") return box.clientHeight;
  }
  return 0;
}

function pageScroller() {
  return document.scrollingElement ?? document.documentElement;
}

/**
 * @param {string} offset
 * @param {number} length
 */
function toPixels(offset, length) {
  return offset.endsWith("%") ? (parseFloat(offset) / 100) * length : parseFloat(offset);
}
