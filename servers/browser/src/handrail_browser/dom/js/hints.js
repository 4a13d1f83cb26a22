// Guesses a word for a control or a table cell that has no text, such as a button with an icon.

import { queryAll } from "./builtins.js";
import { ariaName, controlRole, isField } from "./elements.js";
import { attribute, collapseSpaces, isRendered } from "./tree.js";

const MAX_HINT_CHARS = 30;
const ICON_CLASS = /(?:^|\s)(?:fa|glyphicon|icon|ion|bi|mdi|octicon|lucide|ti|pi)-([a-z][\w-]+)/g;
const ICON_STYLE = /^(solid|regular|light|brands|fw|lg|sm|xs|spin|bar|button|only)$/;
const COUNT = /^\s*\d[\d.,]*[kKM]?\s*$/;
const GENERATED_NAME = /\d{3}|[:_-]\d|^:/; // An id or a class that a framework has made up.
const LAYOUT_CLASS = /^(clearfix|(inline-)?(flex|block)|relative|absolute|(pull|float|col)-.*)$/;
// The class of a library's component names the component, and not what this one is for.
const COMPONENT_CLASS = /^(css|sc|jsx)-|[-_](root|wrapper|container|inner|base|icon)$|^_/;

/**
 * Return what a control's inner title, icon, address, name or class suggests, or "".
 * @param {Element} element
 */
export function hintFor(element) {
  const titled = element.querySelector("[title], [aria-label], title");
  if (titled && !controlRole(titled)) {
    return ariaName(titled) || attribute(titled, "title") || collapseSpaces(titled.textContent);
  }
  const hint = iconName(element) || lastPartOfLink(element) || nameInMarkup(element) || "";
  return hint.slice(0, MAX_HINT_CHARS);
}

/**
 * Return the name of a cell's icon, or "". A tick may be all that a cell holds.
 * @param {Element} cell
 */
export function hintForCell(cell) {
  if (!cell.firstElementChild || queryAll(cell, "a, button, input").length) return "";
  const icon = iconName(cell);
  if (!icon || ![...cell.children].some(isRendered)) return "";
  return icon.slice(0, MAX_HINT_CHARS);
}

/**
 * Return the name of an icon that stands beside a bare number, or "". It tells what is counted.
 * @param {Element} icon
 */
export function hintForCount(icon) {
  const parent = icon.parentElement;
  if (!parent || parent.childElementCount > 2 || !COUNT.test(parent.textContent)) return "";
  return (iconName(icon) ?? "").slice(0, MAX_HINT_CHARS);
}

/**
 * Return the name of an icon in an element, by the conventions of icon fonts and SVG icon sets.
 * @param {Element} element
 * @returns {string | undefined}
 */
function iconName(element) {
  const parts = [element, ...queryAll(element, "[class]")];
  const classes = parts.map((part) => attribute(part, "class")).join(" ");
  for (const [, name] of classes.matchAll(ICON_CLASS)) {
    if (!ICON_STYLE.test(name)) return name;
  }
  const [svg] = queryAll(element, "svg[data-icon], svg[data-testid], use");
  const source = svg?.dataset?.icon ?? svg?.dataset?.testid ?? svg?.href.baseVal;
  return source?.split("#").pop();
}

/**
 * Return the last part of the path that an element links to.
 * @param {Element} element
 */
function lastPartOfLink(element) {
  const path = attribute(element, "href").replace(/^(#|javascript:).*|\?.*/, "");
  return path.split("/").findLast(Boolean);
}

/**
 * Return the first name, id or class of an element that a person seems to have chosen.
 * @param {Element} element
 */
function nameInMarkup(element) {
  const attributes = ["name", "id", "data-testid"];
  if (!isField(element)) attributes.push("class");
  const unhelpful = [GENERATED_NAME, LAYOUT_CLASS, COMPONENT_CLASS];
  return attributes
    .map((name) => attribute(element, name).split(" ")[0])
    .find((word) => word && !unhelpful.some((pattern) => pattern.test(word)));
}
