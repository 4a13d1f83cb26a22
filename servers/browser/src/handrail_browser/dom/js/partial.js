// Recognises long lists, grids and editors that draw only the rows near their visible part.

import { queryAll } from "./builtins.js";
import { attribute, childrenOf, isElement, isText, parentOf } from "./tree.js";

const MIN_ROWS = 5;
const MIN_EMPTY_SHARE = 0.3;
const MAX_DRAWN_PIECES = 2000; // With more texts and pictures than this, all of a list is drawn.

/**
 * Return how much of a grid or a list is drawn, as in "16 of 500 rows", if it says that it has more.
 * @param {Element} element
 */
export function declaredShare(element) {
  const declaredRows = Number(element.getAttribute("aria-rowcount"));
  if (declaredRows) {
    const rows = queryAll(element, "tr, [role=row]");
    const headers = countRows(rows.filter((row) => !row.querySelector("td, [role$=cell]")));
    return share(countRows(rows) - headers, declaredRows - headers, "rows");
  }
  const declaredItems = Number(element.firstElementChild?.getAttribute("aria-setsize"));
  if (!declaredItems) return "";
  const list = element.closest("[role=listbox], [role=tree], [role=list], [role=feed]") ?? element;
  return share(queryAll(list, "[aria-setsize]").length, declaredItems, "items");
}

/**
 * Return an element's children in reading order if a script places each by its coordinates. Such
 * rows are reused while scrolling, so their order in the DOM means nothing.
 * @param {Element} element
 * @returns {PageElement[] | undefined}
 */
export function placedChildren(element) {
  const first = element.firstElementChild;
  if (!first?.nextElementSibling || !isPlaced(first)) return undefined;
  const nodes = childrenOf(element).filter((node) => !isText(node) || node.data.trim());
  const children = nodes.filter(isElement);
  const areAlike = children.every(
    (child) => child.localName === first.localName && isPlaced(child),
  );
  if (children.length < nodes.length || !areAlike) return undefined;
  return children
    .map((child) => ({ child, box: child.getBoundingClientRect() }))
    .toSorted((a, b) => a.box.top - b.box.top || a.box.left - b.box.left)
    .map(({ child }) => child);
}

/**
 * Return the box that scrolls some placed rows, if there is room for more above or below them.
 * @param {Element} container
 * @param {Element[]} rows
 */
export function scrollerOfPlacedRows(container, rows) {
  if (rows.length < MIN_ROWS) return undefined;
  const whole = container.getBoundingClientRect();
  const first = rows[0].getBoundingClientRect();
  const last = rows[rows.length - 1].getBoundingClientRect();
  const scroller = clippingAncestor(container, whole.height);
  if (!scroller || first.left !== last.left) return undefined;
  const visibleBottom = scroller.getBoundingClientRect().bottom;
  const hasMoreAbove = first.top - whole.top >= first.height;
  // An editor leaves room below its last line. There the rows end before the visible part does.
  const hasMoreBelow = whole.bottom - last.bottom >= last.height && last.bottom >= visibleBottom;
  return hasMoreAbove || hasMoreBelow ? scroller : undefined;
}

/**
 * Return whether a box scrolls over far more room than its content takes.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function scrollsOverEmptyRoom(element, style) {
  const { clientHeight, scrollHeight } = element;
  if (!clientHeight || scrollHeight < 2 * clientHeight || style.overflowY === "visible")
    return false;
  if (/^(html|body)$/.test(element.localName)) return false;
  const boxes = drawnBoxes(element);
  if (boxes.length < MIN_ROWS || boxes.length > MAX_DRAWN_PIECES) return false;
  const start = element.getBoundingClientRect().top - element.scrollTop;
  const end = { top: start + scrollHeight, bottom: start + scrollHeight };
  let reached = start;
  let emptyRoom = 0;
  for (const { top, bottom } of [...boxes.toSorted((a, b) => a.top - b.top), end]) {
    if (top - reached > clientHeight) emptyRoom += top - reached;
    reached = Math.max(reached, bottom);
  }
  return emptyRoom > scrollHeight * MIN_EMPTY_SHARE;
}

/**
 * Return the boxes of the texts, pictures and fields in an element. Stop once there are too many.
 * @param {Element} element
 * @param {DOMRect[]} boxes
 */
function drawnBoxes(element, boxes = []) {
  for (const child of childrenOf(element)) {
    if (boxes.length > MAX_DRAWN_PIECES) break;
    let box;
    if (isText(child) && child.data.trim()) {
      const range = document.createRange();
      range.selectNode(child);
      box = range.getBoundingClientRect();
    } else if (isElement(child)) {
      const isPiece = /^(img|svg|canvas|video|iframe|input|textarea)$/.test(child.localName);
      if (isPiece) box = child.getBoundingClientRect();
      else drawnBoxes(child, boxes);
    }
    if (box?.height) boxes.push(box);
  }
  return boxes;
}

/**
 * Return the nearest ancestor that shows only a part of something this tall.
 * @param {Element} element
 * @param {number} height
 */
function clippingAncestor(element, height) {
  for (let box = parentOf(element); box; box = parentOf(box)) {
    const clips = box === document.documentElement || getComputedStyle(box).overflowY !== "visible";
    if (clips && box.clientHeight < height) return box;
  }
  return undefined;
}

/** @param {PageElement} element */
function isPlaced(element) {
  const { style } = element;
  if (!style?.top && !style?.left && !style?.transform) return false;
  return getComputedStyle(element).position === "absolute";
}

/**
 * Count rows. A grid with pinned columns draws one row as several elements with the same index.
 * @param {Element[]} rows
 */
function countRows(rows) {
  return new Set(rows.map((row) => attribute(row, "aria-rowindex") || row)).size;
}

/**
 * @param {number} drawn
 * @param {number} total A negative total means that it is not known.
 * @param {string} noun
 */
function share(drawn, total, noun) {
  if (total < 0) return `${drawn} ${noun}`;
  return drawn < total ? `${drawn} of ${total} ${noun}` : "";
}
