// Remembers the outlines of long lists and tables. If an action has left one alone, it need not be
// read, sent and written again. Only an action's reply uses this: a snapshot reads everything.

import { mouseListenerCount, queryAll, stringify } from "./builtins.js";
import { fieldValues } from "./elements.js";
import { isElement } from "./tree.js";

const MIN_BLOCK_CHILDREN = 100;

/**
 * The outline of an element's content, with what reading it added to the builder's counts.
 * @typedef {object} Block
 * @property {number} id It is new each time the content is read.
 * @property {string} fingerprint
 * @property {OutlineChild[]} children
 * @property {number} controlCount
 * @property {number} visibleBoxCount
 * @property {string[]} visibleTexts
 */

/** @type {Map<Element, Block>} */
const blocks = new Map();
// The server may still know the blocks of the document before this one, so the ids must differ.
let lastBlockId = Math.floor(Math.random() * 2 ** 40);

/**
 * Return whether an element holds many children that each take whole lines.
 * @param {Element} element
 * @param {Inherited} own
 */
export function isLongList(element, own) {
  const { childElementCount, firstElementChild } = element;
  if (!firstElementChild || childElementCount < MIN_BLOCK_CHILDREN) return false;
  if (own.inBlock || own.inControl || own.whiteSpace !== "collapse") return false;
  const isRow = element.localName === "tr" || element.getAttribute("role") === "row";
  return !isRow && !getComputedStyle(firstElementChild).display.startsWith("inline");
}

/**
 * Forget each block that these mutations may have changed, directly or through a style rule.
 * @param {MutationRecord[]} mutations
 */
export function forgetChangedBlocks(mutations) {
  for (const { type, target, addedNodes, removedNodes } of mutations) {
    if (!blocks.size) return;
    if ([target, target.parentNode, ...addedNodes, ...removedNodes].some(isStyleSheet)) {
      blocks.clear();
    }
    for (const element of blocks.keys()) {
      const mayRestyle = type === "attributes" && target.parentNode?.contains(element);
      if (mayRestyle || element.contains(target) || !element.isConnected) blocks.delete(element);
    }
  }
}

/**
 * Return a text that changes with what no mutation reports: which text is drawn and where, and the
 * values of fields. Return "" for an element that the mouse, the focus or an animation is in.
 * @param {PageElement} element
 * @param {Inherited} inherited
 */
export function fingerprintOf(element, inherited) {
  if (element.matches(":hover, :focus-within")) return "";
  if (element.getAnimations({ subtree: true }).length) return "";
  const { width, height } = element.getBoundingClientRect();
  const view = [scrollX, innerWidth, innerHeight, width, height];
  const state = [inherited, view, mouseListenerCount(), fieldValues(element), sumOfLooks(element)];
  return stringify(state) + element.innerText;
}

/**
 * Return a number that changes when a style rule fades, folds or moves anything in an element.
 * A rule with `:has()` or `:checked` does that without a mutation nearby.
 * @param {Element} element
 */
function sumOfLooks(element) {
  let sum = 0;
  for (const [index, inner] of queryAll(element, "*").entries()) {
    if (inner.checkVisibility({ opacityProperty: true })) {
      const { left, width, height } = inner.getBoundingClientRect();
      // The weights only keep two changes from cancelling out.
      sum += (index + 1) * (1 + left + 3 * width + 7 * height);
    } else if (inner.checkVisibility()) {
      sum += scrollY; // Transparent text counts as hidden only once it is scrolled into view.
    }
  }
  return sum;
}

/**
 * Return an element's block if it is still right.
 * @param {Element} element
 * @param {string} fingerprint
 */
export function findBlock(element, fingerprint) {
  const block = blocks.get(element);
  return block?.fingerprint === fingerprint ? block : undefined;
}

/**
 * Remember an element's block, and return the block's id.
 * @param {Element} element
 * @param {Omit<Block, "id">} block
 */
export function rememberBlock(element, block) {
  lastBlockId += 1;
  blocks.set(element, { ...block, id: lastBlockId });
  return lastBlockId;
}

/** @param {Node | null} node */
function isStyleSheet(node) {
  return node !== null && isElement(node) && /^(style|link)$/.test(node.localName);
}
