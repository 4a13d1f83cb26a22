// Gives each element an id, which the server turns into a ref. An id is never reused.

import { Refusal } from "./refusal.js";

const windowId = `${performance.timeOrigin}:${Math.random()}`;
/** @type {WeakMap<Node, number>} */
const idsByNode = new WeakMap();
/** @type {Map<number, WeakRef<Node>>} */
const nodesById = new Map();
const cleanup = new FinalizationRegistry((/** @type {number} */ id) => nodesById.delete(id));
let lastId = 0;

/**
 * Return a node's id, and give it one if it has none yet.
 * @param {Node} node
 */
export function idOf(node) {
  const known = idsByNode.get(node);
  if (known) return known;
  lastId += 1;
  idsByNode.set(node, lastId);
  nodesById.set(lastId, new WeakRef(node));
  cleanup.register(node, lastId);
  return lastId;
}

/**
 * Return the id of the current document. The window's id alone is not enough: the first page of a
 * pop-up or a frame reuses the window of the blank page before it, and this script with it.
 */
export function documentId() {
  return `${windowId}:${idOf(document)}`;
}

/**
 * Return the address by which the server names an element.
 * @param {Element} element
 * @returns {Address}
 */
export function addressOf(element) {
  return [documentId(), idOf(element)];
}

/**
 * Return the element at an address. Refuse if it is no longer on the page.
 * @param {Address} address
 */
export function elementAtAddress([inDocument, id]) {
  const node = inDocument === documentId() ? nodesById.get(id)?.deref() : undefined;
  if (!node?.isConnected) throw new Refusal("stale", "");
  return /** @type {PageElement} */ (node);
}
