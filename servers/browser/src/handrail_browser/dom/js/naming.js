// Finds controls by the words that a snapshot shows for them, such as "Save" or "button: Save".

import { wholeOutline } from "./capture.js";
import { documentId, elementAtAddress } from "./ids.js";
import { collapseSpaces, contains } from "./tree.js";

/**
 * Return the controls that have exactly these words, in any case. Hidden ones are left out.
 * @param {string} words
 * @returns {PageElement[]}
 */
export function controlsNamed(words) {
  const wanted = simplified(words);
  const elements = visibleControls(wholeOutline())
    .filter((control) => namesOf(control).includes(wanted))
    .map(({ id = 0 }) => elementAtAddress([documentId(), id]));
  // A card and its link may have the same words. The walk gives the link right after the card.
  const innermost = elements.filter((element, index) => !contains(element, elements[index + 1]));
  return leadToOnePage(innermost) ? innermost.slice(0, 1) : innermost;
}

/**
 * @param {OutlineChild[]} children
 * @returns {OutlineNode[]}
 */
function visibleControls(children) {
  return children.flatMap((child) => {
    if (typeof child === "string" || child.kind === "hidden") return [];
    const inner = visibleControls(child.children ?? []);
    return child.kind === "control" ? [child, ...inner] : inner;
  });
}

/** @param {OutlineNode} control */
function namesOf({ name = "", children = [], role }) {
  const names = [name, textOf(children)].map(simplified).filter(Boolean);
  return [...names, ...names.map((words) => `${role}: ${words}`)];
}

/**
 * @param {OutlineChild[]} children
 * @returns {string}
 */
function textOf(children) {
  const texts = children.map((it) => (typeof it === "string" ? it : textOf(it.children ?? [])));
  return texts.join("");
}

/**
 * Return words without their case, their icons, and the `:` or `*` that ends a label.
 * @param {string} words
 */
function simplified(words) {
  const plain = collapseSpaces(words.replace(/[\p{Cc}\p{Co}]/gu, " "));
  return plain.replace(/[ :*]+$/, "").toLowerCase();
}

/**
 * Return whether all elements are links to the same other page, so that any of them will do.
 * @param {PageElement[]} elements
 */
function leadToOnePage(elements) {
  const url = elements[0]?.href;
  const isOtherPage = /^https?:[^#]*$/.test(url) && url !== document.URL;
  return isOtherPage && elements.every((element) => element.href === url);
}
