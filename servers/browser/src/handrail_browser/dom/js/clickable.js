// Finds the elements that react to the mouse although they have no role that says so.

import { MOUSE_EVENTS, mouseListeners, queryAll } from "./builtins.js";
import { explicitRole } from "./elements.js";
import { attribute, boxesOf, rootOf } from "./tree.js";

const MAX_FOCUSABLE_CHARS = 200;
// An element that listens for more kinds of mouse event is the root of a framework's whole app.
const MAX_OWN_EVENT_TYPES = 6;
const DRAG_CURSOR = /grab|move|crosshair|all-scroll|resize/;
const HANDLER_PROPERTIES = [...MOUSE_EVENTS, "mouseover"].map((type) => `on${type}`);

/**
 * Why an element seems clickable, from the surest reason to the weakest. "" means that it is not.
 * - "attribute": it has `onclick` or `draggable`.
 * - "cursor": it shows a pointer cursor, and its parent does not.
 * - "drag": it shows a cursor for dragging or drawing, and its parent does not.
 * - "listener": it listens for the mouse, or takes the focus.
 * - "guess": it is an item of a list that seems clickable, or a style sheet opens something when it is hovered.
 * @typedef {"attribute" | "cursor" | "drag" | "listener" | "guess" | ""} ClickEvidence
 */

/** @type {WeakMap<CSSStyleSheet, {pointer: string[], opener: string[]}>} */
const selectorsBySheet = new WeakMap();

/**
 * Return the best evidence that an element with no role is clickable.
 * @param {PageElement} element
 * @param {Inherited} parent
 * @param {Inherited} own
 * @param {boolean} opensOnHover
 * @returns {ClickEvidence}
 */
export function clickEvidence(element, parent, own, opensOnHover) {
  const tag = element.localName;
  if (tag === "html" || tag === "body" || (tag === "label" && element.control)) return "";
  if (element.hasAttribute("onclick") || isDraggable(element)) return "attribute";
  if (own.hasPointer && !parent.hasPointer) return onlyLabels(element) ? "" : "cursor";
  if (own.cursor !== parent.cursor && DRAG_CURSOR.test(own.cursor ?? "")) return "drag";
  if (parent.inRealControl && own.hasPointer) return "";
  if ((mouseListeners.get(element)?.size ?? 0) > MAX_OWN_EVENT_TYPES) return "";
  if (listensForMouse(element) || takesFocus(element))
    return namesDropDown(element) ? "" : "listener";
  if (opensOnHover || (tag === "li" && listensForMouse(element.parentNode))) return "guess";
  return parent.inControl && own.hasPointer && isOneOfSeveral(element) ? "guess" : "";
}

/**
 * Return whether an element without words is only a part of a widget's machinery, as a focus trap
 * or a drawn scroll bar is.
 * @param {Element} element
 * @param {ClickEvidence} evidence
 * @param {Inherited} own
 */
export function isMachinery(element, evidence, own) {
  if (evidence === "attribute") return false;
  const hasRoom = boxesOf(element).some((box) => box.width > 1 && box.height > 1);
  if (!hasRoom || getComputedStyle(element).pointerEvents === "none") return true;
  return own.unspoken === true && !own.hasPointer;
}

/**
 * Return whether an element is an item of a list or a menu. One listener often serves them all.
 * @param {Element} element
 */
function isOneOfSeveral(element) {
  const { localName, previousElementSibling, nextElementSibling } = element;
  if (localName === "li") return true;
  const [kind] = element.classList;
  const [dataName] = element.getAttributeNames().filter((name) => name.startsWith("data-"));
  return [previousElementSibling, nextElementSibling].some((sibling) => {
    if (sibling?.localName !== localName || !element.textContent.trim()) return false;
    const hasOtherData = dataName && attribute(sibling, dataName) !== attribute(element, dataName);
    return hasOtherData || (kind !== undefined && sibling.classList[0] === kind);
  });
}

/**
 * Return whether a click on an element only goes to the field of the label around it.
 * @param {Element} element
 */
function onlyLabels(element) {
  return Boolean(element.closest("label")?.control) && !listensForMouse(element);
}

/**
 * Return whether an element names a drop-down beside it. Its listener only moves the focus there.
 * @param {Element} element
 */
function namesDropDown(element) {
  if (!element.id || element.hasAttribute("tabindex")) return false;
  const selector = `[role=combobox][aria-labelledby~="${CSS.escape(element.id)}"]`;
  return queryAll(rootOf(element), selector).some((control) => !control.contains(element));
}

/** @param {Element} element */
export function isDraggable(element) {
  return element.getAttribute("draggable") === "true";
}

/** @param {(Node & Record<string, any>) | null} node */
function listensForMouse(node) {
  if (!node) return false;
  return mouseListeners.has(node) || HANDLER_PROPERTIES.some((property) => node[property]);
}

/**
 * Return whether an element takes the focus as a control does. A long text or a code listing
 * takes it only so that keys can scroll it.
 * @param {PageElement} element
 */
function takesFocus(element) {
  return (
    element.hasAttribute("tabindex") &&
    (Number(element.tabIndex) >= 0 || explicitRole(element) === "gridcell") &&
    !/^(pre|code)$/.test(element.localName) &&
    element.textContent.length <= MAX_FOCUSABLE_CHARS
  );
}

/**
 * Return the elements that `:hover` rules affect: those that get a pointer cursor, as a calendar's
 * days do, and those that open something, as a menu does.
 */
export function findHoverElements() {
  const sheets = [...document.styleSheets].flatMap((sheet) => {
    try {
      const selectors = selectorsBySheet.get(sheet) ?? hoverSelectors(sheet);
      selectorsBySheet.set(sheet, selectors);
      return [selectors];
    } catch {
      return []; // A style sheet from another origin cannot be read.
    }
  });
  return {
    pointers: elementsMatching(sheets.flatMap((sheet) => sheet.pointer)),
    openers: elementsMatching(sheets.flatMap((sheet) => sheet.opener)),
  };
}

/** @param {string[]} selectors */
function elementsMatching(selectors) {
  return new Set(selectors.length ? queryAll(document, `:is(${selectors.join(",")})`) : []);
}

/**
 * Return a style sheet's selectors for both kinds of hover element, without their `:hover`.
 * @param {CSSStyleSheet} sheet
 */
function hoverSelectors(sheet) {
  const allRules = /** @type {CSSStyleRule[]} */ ([...sheet.cssRules]);
  const rules = allRules.filter((rule) => rule.selectorText?.includes(":hover"));
  const pointerRules = rules.filter(({ style }) => style.cursor === "pointer");
  const openerRules = rules.filter(({ style }) => style.display && style.display !== "none");
  return {
    pointer: hoveredParts(pointerRules, /^(.+):hover$/),
    opener: hoveredParts(openerRules, /^([^(]+):hover /),
  };
}

/**
 * Return the part of each of the rules' selectors that the pattern's group matches.
 * @param {CSSStyleRule[]} rules
 * @param {RegExp} pattern
 */
function hoveredParts(rules, pattern) {
  const commaOutsideParentheses = /,(?![^(]*\))/;
  return rules
    .flatMap((rule) => rule.selectorText.split(commaOutsideParentheses))
    .flatMap((selector) => selector.match(pattern)?.[1] ?? [])
    .map((hovered) => hovered.replaceAll(":hover", ""));
}
