// Facts about the document as a whole.

import { queryAll } from "./builtins.js";
import { describe, isPassword } from "./elements.js";
import { addressOf } from "./ids.js";
import { attribute, collapseSpaces, focusedElement, parentOf } from "./tree.js";
import { isVisible } from "./visibility.js";

const LOADING_INDICATORS = `[aria-busy=true], progress:indeterminate,
  [role=progressbar]:not([aria-valuenow]), [class*=spinner i], [class*=skeleton i]`;
const LOADING_LINE = /^\W*(loading|please wait)\b.{0,30}$/im;
const RELATED_LINKS = "link[rel=canonical], link[rel=alternate], link[rel=next], link[rel=prev]";

/** Return the HTTP status that the document came with, or 0 if it has none. */
export function httpStatus() {
  const [entry] = performance.getEntriesByType("navigation");
  return /** @type {PerformanceNavigationTiming} */ (entry)?.responseStatus ?? 0;
}

/** Return how far the page is scrolled, and its whole size. */
export function scrollAndSize() {
  const roots = [document.documentElement, document.body].filter(Boolean);
  return {
    scrollX,
    scrollY,
    width: Math.max(1, ...roots.map((root) => root.scrollWidth)),
    height: Math.max(1, ...roots.map((root) => root.scrollHeight)),
  };
}

/** Return whether the page is empty, or tells its user to wait. */
export function looksBusy() {
  const text = document.body?.innerText.trim();
  if (!text || LOADING_LINE.test(text) || hasSplashScreen()) return true;
  return queryAll(document, LOADING_INDICATORS).some(isVisible);
}

/** Return whether a box without words covers the whole viewport. */
function hasSplashScreen() {
  /** @type {PageElement | null | undefined} */
  let box = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  for (; box; box = parentOf(box)) {
    if (box.innerText?.trim() || /^(canvas|iframe|video)$/.test(box.localName)) return false;
    const { width, height } = box.getBoundingClientRect();
    const isOverlay = /fixed|absolute/.test(getComputedStyle(box).position);
    if (isOverlay && width >= innerWidth && height >= innerHeight) return true;
  }
  return false;
}

/** Return the title, the language, meta tags, related links and JSON-LD, as names and values. */
export function metadata() {
  /** @type {(string | null | undefined)[][]} */
  const entries = [
    ["title", document.title],
    ["language", document.documentElement?.lang],
  ];
  for (const meta of queryAll(document, "meta[content]")) {
    const names = ["name", "property", "itemprop"].map((name) => attribute(meta, name));
    entries.push([names.find(Boolean), meta.getAttribute("content")]);
  }
  for (const link of queryAll(document, RELATED_LINKS)) {
    entries.push([link.getAttribute("rel"), link.href]);
  }
  for (const script of queryAll(document, "script[type='application/ld+json']")) {
    entries.push(["json-ld", collapseSpaces(script.textContent)]);
  }
  return entries.filter(([name, value]) => name && value);
}

/** Return the address and the value of each filled password field, outside shadow roots. */
export function passwords() {
  const fields = queryAll(document, "input").filter((field) => field.value && isPassword(field));
  return fields.map((field) => [addressOf(field), field.value]);
}

/** Describe the element that has the focus. Return null if the focus is in another frame. */
export function describeFocus() {
  const element = document.hasFocus() ? focusedElement() : null;
  if (!element || element.contentWindow) return null;
  const isPage = element === document.body && !element.isContentEditable;
  return isPage ? null : { address: addressOf(element), description: describe(element) };
}
