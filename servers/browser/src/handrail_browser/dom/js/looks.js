// Records how an action changed the look of elements. A choice may show by a class alone, and a
// drag by a position alone. No snapshot would show either.

import { collapseSpaces, isElement, isRendered, parentOf } from "./tree.js";

const MAX_WATCHED_ELEMENTS = 200;
const MAX_NAME_CHARS = 40;
const MAX_SELECTION_CHARS = 1000;
// These classes only follow the mouse or the focus.
const PASSING_CLASS = /hover|focus|ripple|touched|dirty|pristine/i;
const HTML_LOOK_ATTRIBUTE = /^(class|style|src|data-(state|selected|active|checked))$/;

/** @type {Map<Element, Map<string, string>>} What each changed attribute was before the action. */
const oldValues = new Map();
/** @type {Set<Node>} */
const addedNodes = new Set();
let lastSelection = "";

/** @param {MutationRecord[]} mutations */
export function noteLooks(mutations) {
  for (const { target, attributeName, oldValue, addedNodes: added } of mutations) {
    if (oldValues.size + addedNodes.size >= MAX_WATCHED_ELEMENTS) return;
    for (const node of added) addedNodes.add(node);
    if (!attributeName || !isElement(target)) continue;
    if (!(target instanceof SVGElement || HTML_LOOK_ATTRIBUTE.test(attributeName))) continue;
    const values = oldValues.get(target) ?? new Map();
    if (!values.has(attributeName)) values.set(attributeName, oldValue ?? "");
    oldValues.set(target, values);
  }
}

/**
 * Return what looks different than before the action, and start again. `Looks` in dom/outline.py
 * describes the result.
 */
export function takeLooks() {
  /** @type {[string, string][]} */
  const gainedClasses = [];
  let changed = [...addedNodes].some((node) => node instanceof SVGElement && node.isConnected);
  for (const [element, values] of oldValues) {
    if (!element.isConnected || isNew(element) || !isRendered(element)) continue;
    for (const [name, before] of values) {
      const after = element.getAttribute(name) ?? "";
      if (name !== "class") {
        changed ||= after !== before;
        continue;
      }
      const gained = classesOnlyIn(after, before);
      changed ||= Boolean(gained || classesOnlyIn(before, after));
      const text = gained && collapseSpaces(element.textContent);
      if (text && text.length <= MAX_NAME_CHARS) gainedClasses.push([text, gained]);
    }
  }
  oldValues.clear();
  addedNodes.clear();
  const selection = String(getSelection() ?? "").slice(0, MAX_SELECTION_CHARS);
  const newSelection = selection === lastSelection ? "" : selection;
  lastSelection = selection;
  return { changed, gained_classes: gainedClasses, selection: newSelection };
}

/**
 * Return whether the action added an element. Such an element has no earlier look.
 * @param {Element | undefined} element
 * @returns {boolean}
 */
function isNew(element) {
  return element !== undefined && (addedNodes.has(element) || isNew(parentOf(element)));
}

/**
 * @param {string} classes
 * @param {string} others
 */
function classesOnlyIn(classes, others) {
  const known = new Set(others.split(/\s+/));
  const names = classes.split(/\s+/);
  return names.filter((name) => name && !known.has(name) && !PASSING_CLASS.test(name)).join(" ");
}
