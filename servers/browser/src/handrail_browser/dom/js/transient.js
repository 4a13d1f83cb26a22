// Records text that appears and disappears while the server waits for the page to settle, as a
// short toast does. No snapshot would show it.

import { isField } from "./elements.js";
import { childrenOf, collapseSpaces, contains, isElement, isText } from "./tree.js";
import { isVisible } from "./visibility.js";

const MAX_CHANGED_ELEMENTS = 50;
const MAX_TRANSIENT_CHARS = 300;

/** @type {Set<Element>} Elements that have changed, and whose text is not recorded yet. */
const changedElements = new Set();
/** @type {{element: Element, texts: string[]}[]} */
let recorded = [];
/** @type {Set<Element>} */
const mouseTargets = new Set();
/** @type {Set<Element>} */
const ignored = new Set();
/** @type {string[]} */
let textsOfLastCapture = [];

/**
 * Remember the elements that these mutations added or changed.
 * @param {MutationRecord[]} mutations
 */
export function noteMutations(mutations) {
  for (const { type, target, addedNodes } of mutations) {
    const nodes = type === "childList" ? addedNodes : [target];
    for (const node of nodes) {
      if (changedElements.size >= MAX_CHANGED_ELEMENTS) return;
      const element = isElement(node) ? node : node.parentElement;
      if (element) changedElements.add(element);
    }
  }
}

/**
 * Remember that the mouse went to an element. A menu that closes around it is not news.
 * @param {Element} element
 */
export function noteMouseTarget(element) {
  mouseTargets.add(element);
}

/**
 * Leave out what is in or around these elements. The server opens and closes a drop-down's list by
 * itself, so that is not news either.
 * @param {Element[]} elements
 */
export function ignoreTextAround(elements) {
  for (const element of elements) ignored.add(element);
  recorded = recorded.filter(({ element }) => !isIgnored(element));
}

/** Record the text of each short, changed element that is visible now. */
export function recordVisibleChanges() {
  for (const element of changedElements) {
    const isShort = element.textContent.length <= MAX_TRANSIENT_CHARS;
    if (isShort && !isVisible(element)) continue; // It may be about to appear.
    changedElements.delete(element);
    if (isShort && !isIgnored(element)) recorded.push({ element, texts: visibleTexts(element) });
  }
}

/**
 * Return the recorded texts that are in neither this capture nor the last one, and start again.
 * @param {string[]} textsOfCapture The visible text nodes of the capture that was just made.
 */
export function takeTransientTexts(textsOfCapture) {
  const known = new Set(recorded.length ? [...textsOfLastCapture, ...textsOfCapture] : []);
  const transient = [];
  for (const { element, texts } of recorded.splice(0)) {
    if (surroundsMouseTarget(element)) continue;
    if (texts.some((text) => !known.has(text))) transient.push(collapseSpaces(texts.join(" ")));
    for (const text of texts) known.add(text);
  }
  changedElements.clear();
  mouseTargets.clear();
  ignored.clear();
  textsOfLastCapture = textsOfCapture;
  return transient;
}

/** @param {Element} element */
function isIgnored(element) {
  return [...ignored].some((other) => contains(other, element) || contains(element, other));
}

/** @param {Element} element */
function surroundsMouseTarget(element) {
  return [...mouseTargets].some((target) => target !== element && contains(element, target));
}

/**
 * Return the text of each visible text node under a node.
 * @param {Node} node
 * @returns {string[]}
 */
function visibleTexts(node) {
  if (isText(node)) return node.data.trim() ? [node.data] : [];
  if (!isElement(node) || isField(node) || !isVisible(node)) return [];
  return childrenOf(node).flatMap(visibleTexts);
}
