// Walks the DOM as it is rendered, through shadow roots and slots, and reads attributes.

import { elementInternals, shadowRootOf } from "./builtins.js";

// Maps an attribute such as `aria-label` to its property of ElementInternals, `ariaLabel`.
const INTERNALS_PROPERTIES = new Map(
  Object.keys(ElementInternals.prototype)
    .filter((property) => /^(role|aria(?!.*Elements?$))/.test(property))
    .map((property) => [property.replace("aria", "aria-").toLowerCase(), property]),
);

/**
 * Trim a text, and turn each run of white space into one space.
 * @param {string | null | undefined} text
 */
export function collapseSpaces(text) {
  return text ? text.replace(/\s+/g, " ").trim() : "";
}

/**
 * Return an attribute's value, or "". A custom element may keep it in its ElementInternals.
 * @param {Element} element
 * @param {string} name
 */
export function attribute(element, name) {
  const internals = elementInternals.get(element);
  const value = element.getAttribute(name) ?? internals?.[INTERNALS_PROPERTIES.get(name) ?? ""];
  return collapseSpaces(value);
}

/**
 * @param {Node} node
 * @returns {node is PageElement}
 */
export function isElement(node) {
  return node.nodeType === Node.ELEMENT_NODE;
}

/**
 * @param {Node} node
 * @returns {node is Text}
 */
export function isText(node) {
  return node.nodeType === Node.TEXT_NODE;
}

/**
 * Return the element that this one is rendered in: its slot, its parent or its shadow host.
 * @param {Element} element
 * @returns {PageElement | undefined}
 */
export function parentOf(element) {
  const parentNode = /** @type {ShadowRoot | null} */ (element.parentNode);
  return element.assignedSlot ?? element.parentElement ?? parentNode?.host;
}

/**
 * Return the nodes that are rendered in an element.
 * @param {Element} element
 * @returns {Node[]}
 */
export function childrenOf(element) {
  if (element.localName === "slot") {
    const assigned = /** @type {HTMLSlotElement} */ (element).assignedNodes();
    if (assigned.length) return assigned;
  }
  const children = [];
  const parent = shadowRootOf(element) ?? element;
  for (let child = parent.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/**
 * Return all the elements that are rendered in an element, in reading order.
 * @param {Element} element
 * @param {PageElement[]} found
 */
export function descendantsOf(element, found = []) {
  for (const child of childrenOf(element)) {
    if (!isElement(child)) continue;
    found.push(child);
    descendantsOf(child, found);
  }
  return found;
}

/**
 * Return the document or the shadow root that an element is in.
 * @param {Element} element
 */
export function rootOf(element) {
  return /** @type {ShadowRoot} */ (element.getRootNode());
}

/**
 * Return whether `inner` is `outer`, or is rendered inside it.
 * @param {Element} outer
 * @param {Element | undefined} inner
 */
export function contains(outer, inner) {
  for (let element = inner; element; element = parentOf(element)) {
    if (element === outer) return true;
  }
  return false;
}

/**
 * Return whether CSS `display` and `visibility` let an element be drawn.
 * @param {Element} element
 */
export function isRendered(element) {
  return element.checkVisibility({ visibilityProperty: true });
}

/**
 * Return an element's boxes that are not empty or, if it has none, those of its children.
 * @param {Element} element
 * @returns {DOMRect[]}
 */
export function boxesOf(element) {
  const boxes = [...element.getClientRects()].filter((box) => box.width && box.height);
  if (boxes.length) return boxes;
  return childrenOf(element).filter(isElement).flatMap(boxesOf);
}

/**
 * Return the element that has the focus, also inside shadow roots.
 * @returns {PageElement | null}
 */
export function focusedElement() {
  let element = document.activeElement;
  while (element) {
    const inner = shadowRootOf(element)?.activeElement;
    if (!inner) break;
    element = inner;
  }
  return element;
}
