// Finds an option in a drop-down that a page draws itself, without a `<select>`.

import { ariaName, isChecked, isDisabled } from "./elements.js";
import { addressOf } from "./ids.js";
import { nextPaint } from "./mouse.js";
import {
  attribute,
  childrenOf,
  collapseSpaces,
  contains,
  descendantsOf,
  isElement,
  isText,
  parentOf,
  rootOf,
} from "./tree.js";
import { ignoreTextAround } from "./transient.js";
import { isShown } from "./visibility.js";

const OPTION_ROLE = /^(option|treeitem|menuitem)/;
const MAX_SCROLLED_SCREENS = 300;

/** @type {Set<Element>} What could be seen before the drop-down was opened is not a part of it. */
let shownBefore = new Set();

/**
 * Begin to look for an option. Return whether the drop-down already shows its list.
 * @param {PageElement} dropdown
 * @param {string} text
 */
export function startChoosing(dropdown, text) {
  const elements = descendantsOf(document.documentElement);
  const shown = elements
    .filter((it) => isOption(it) || hasText(it, text) || scrolls(it))
    .filter(isShown);
  const isOpen = dropdown.hasAttribute("aria-expanded")
    ? isExpanded(dropdown)
    : shown.some((it) => isOption(it) && owns(dropdown, it));
  shownBefore = new Set(isOpen ? [] : shown);
  return isOpen;
}

/**
 * Look for an option among those that are drawn. `Search` in actions/choosing.py has the result.
 * @param {PageElement} dropdown
 * @param {string} text
 */
export function findDrawnOption(dropdown, text) {
  const elements = descendantsOf(document.documentElement).filter((it) => !shownBefore.has(it));
  const allOptions = elements.filter(isOption).filter(isShown);
  const ownOptions = allOptions.filter((option) => owns(dropdown, option));
  const options = ownOptions.length ? ownOptions : allOptions;
  // Where options have no role, the option is the text that is new on the page.
  const matches = options.length
    ? bestMatches(options, text)
    : elements.filter((it) => hasText(it, text) && isShown(it) && !isBeside(dropdown, it));
  const list = listBoxOf(options) ?? popUpOf(dropdown);
  ignoreTextAround([...options, ...matches, ...(list ? [list] : [])]);
  const [match] = matches;
  return {
    matches: matches.map(addressOf),
    offered: options.length ? options.map(labelOf) : shownTextsOf(list),
    selected: Boolean(match) && isSelected(match),
    disabled: Boolean(match) && isDisabled(match),
  };
}

/**
 * Scroll through a list that draws its options as they come into view, until one matches.
 * @param {PageElement} dropdown
 * @param {string} text
 */
export async function scrollToOption(dropdown, text) {
  let search = findDrawnOption(dropdown, text);
  const options = descendantsOf(document.documentElement).filter(isOption).filter(isShown);
  const list = listBoxOf(options.filter((option) => !shownBefore.has(option)));
  if (!list) return search;
  const offered = new Set();
  for (let screen = 0; screen < MAX_SCROLLED_SCREENS && !search.matches.length; screen += 1) {
    const top = screen * list.clientHeight;
    if (top >= list.scrollHeight) break;
    list.scrollTo({ top, behavior: "instant" });
    await nextPaint();
    await nextPaint();
    search = findDrawnOption(dropdown, text);
    for (const label of search.offered) offered.add(label);
  }
  return { ...search, offered: [...offered] };
}

/** @param {Element} dropdown */
export function isExpanded(dropdown) {
  return attribute(dropdown, "aria-expanded") === "true";
}

/**
 * Return the options that match best: by all of their text, else by their first words, else by a
 * name, a value or any other piece of their text. An option often has a description under its label.
 * @param {PageElement[]} options
 * @param {string} text
 */
function bestMatches(options, text) {
  /** @type {((option: PageElement) => string[])[]} */
  const waysToName = [
    (option) => [labelOf(option), textsOf(option).join("")],
    (option) => [textsOf(option)[0], linesOf(option)[0]],
    (option) => [ariaName(option), attribute(option, "value"), attribute(option, "data-value")],
    textsOf,
  ];
  for (const namesOf of waysToName) {
    const matches = options.filter((option) => namesOf(option).some((name) => isSame(name, text)));
    const exact = matches.filter((option) => namesOf(option).includes(text));
    if (matches.length) return exact.length ? exact : matches;
  }
  return [];
}

/**
 * Return the box that scrolls a drop-down's options or, if they have no role, the new one.
 * @param {Element[]} options
 */
function listBoxOf([option]) {
  const boxes = descendantsOf(document.documentElement).filter(
    (box) => scrolls(box) && isShown(box),
  );
  return boxes.findLast((box) => (option ? contains(box, option) : !shownBefore.has(box)));
}

/**
 * Return the box around the list that a drop-down names. That list may be for screen readers only.
 * @param {Element} dropdown
 */
function popUpOf(dropdown) {
  /** @type {PageElement | undefined} */
  let box = namedLists(dropdown)[0];
  while (box && !isShown(box)) box = parentOf(box);
  return box && !contains(box, dropdown) ? box : undefined;
}

/** @param {Element} dropdown */
function namedLists(dropdown) {
  const ids = `${attribute(dropdown, "aria-controls")} ${attribute(dropdown, "aria-owns")}`;
  return ids.split(" ").flatMap((id) => rootOf(dropdown).getElementById(id) ?? []);
}

/**
 * Return whether an option is in a drop-down, or in a list that the drop-down names.
 * @param {Element} dropdown
 * @param {Element} option
 */
function owns(dropdown, option) {
  return [dropdown, ...namedLists(dropdown)].some((list) => contains(list, option));
}

/** @param {Element | undefined} list */
function shownTextsOf(list) {
  const leaves = list ? descendantsOf(list).filter((it) => !it.childElementCount) : [];
  return leaves.filter(isShown).flatMap(linesOf);
}

/**
 * Return whether an element is the innermost one whose whole text is this.
 * @param {Element} element
 * @param {string} text
 * @returns {boolean}
 */
function hasText(element, text) {
  if (element.childElementCount > text.length || !isSame(element.textContent, text)) return false;
  return ![...element.children].some((child) => isSame(child.textContent, text));
}

/**
 * Return the pieces of text in an element.
 * @param {Node} node
 * @returns {string[]}
 */
function textsOf(node) {
  if (isText(node)) return node.data.trim() ? [node.data] : [];
  return isElement(node) && node.localName !== "style" ? childrenOf(node).flatMap(textsOf) : [];
}

/** @param {PageElement} option */
function labelOf(option) {
  return linesOf(option).join(" ") || collapseSpaces(textsOf(option).join(" ")) || ariaName(option);
}

/** @param {PageElement} element */
function linesOf(element) {
  return (element.innerText ?? "").split("\n").map(collapseSpaces).filter(Boolean);
}

/**
 * @param {string | undefined} a
 * @param {string} b
 */
function isSame(a, b) {
  return collapseSpaces(a).toLowerCase() === collapseSpaces(b).toLowerCase();
}

/**
 * Return whether an option is chosen. One without a role is the element around its text.
 * @param {Element} match
 */
function isSelected(match) {
  const option = isOption(match) ? match : (parentOf(match) ?? match);
  if (option.textContent !== match.textContent) return false;
  const isMarked = /(^|[\s_-])selected(\s|$)/.test(attribute(option, "class"));
  return attribute(option, "aria-selected") === "true" || isChecked(option) || isMarked;
}

/**
 * Return whether an element is level with a drop-down, as the text of its present choice is.
 * @param {Element} dropdown
 * @param {Element} element
 */
function isBeside(dropdown, element) {
  const { top, bottom } = dropdown.getBoundingClientRect();
  const box = element.getBoundingClientRect();
  const middle = box.top + box.height / 2;
  return contains(dropdown, element) || (top <= middle && middle <= bottom);
}

/** @param {Element} element */
function isOption(element) {
  return OPTION_ROLE.test(attribute(element, "role"));
}

/** @param {Element} element */
function scrolls(element) {
  const hasMore = element.clientHeight > 1 && element.scrollHeight > element.clientHeight + 1;
  return hasMore && getComputedStyle(element).overflowY !== "visible";
}
