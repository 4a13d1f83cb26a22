// The text of elements as it is laid out: spacing, generated content, options and list numbers.

import { collapseSpaces } from "./tree.js";

export const LINE_BREAK = "\n";
export const GAP = "\x1f"; // It becomes a space if it falls between two words.
const INDENT = "\u2007"; // It becomes a space that is never collapsed.
const TAB_WIDTH = 4;
const INDENTATION = /^[ \t\xa0]+(?![ \t\xa0\n])/gm;
const LATER_INDENTATION = /(?<=\n)[ \t\xa0]+(?![ \t\xa0\n])/g;

// A part of the property `content`: "text", counter(name, style) or counters(name, ".", style).
const CONTENT_PART =
  /"(?<text>(?:[^"\\]|\\.)*)"|counters?\((?<name>[^,)]+)(?:, "(?<separator>[^"]*)")?(?:, (?<listStyle>[\w-]+))?\)/g;
const ICON_FONT = /Material (Icons|Symbols)/;
const ALPHABET = "abcdefghijklmnopqrstuvwxyz";
const MAX_SPELLED_NUMBER = 3999;
const ROMAN_NUMERALS = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/**
 * Return the text that separates an element from its neighbours.
 * @param {string} display
 * @param {CSSStyleDeclaration} style
 */
export function separatorFor(display, style) {
  if (display === "contents" || display.startsWith("ruby")) return "";
  if (display.endsWith("math") || display.startsWith("inline-")) return GAP;
  if (display.startsWith("table-")) return LINE_BREAK;
  if (display !== "inline") return style.float === "none" ? LINE_BREAK : " ";
  return style.margin === "0px" && style.padding === "0px" ? "" : GAP;
}

/**
 * Collapse a text's white space as the browser does. The indentation of a line is kept.
 * @param {string} text
 * @param {string | undefined} whiteSpace The value of the CSS property `white-space-collapse`.
 * @param {boolean} startsLine
 */
export function applyWhiteSpace(text, whiteSpace, startsLine) {
  if (whiteSpace === "collapse") {
    // Where spaces collapse, code is indented with no-break spaces.
    const [indent] = (startsLine && text.match(/^\xa0{2,}/)) || [""];
    return INDENT.repeat(indent.length) + text.slice(indent.length).replace(/\s+/g, " ");
  }
  if (whiteSpace === "preserve-breaks") return text.replace(/[^\S\n]+/g, " ");
  return text.replace(startsLine ? INDENTATION : LATER_INDENTATION, (indent) =>
    INDENT.repeat(indent.replaceAll("\t", " ".repeat(TAB_WIDTH)).length),
  );
}

/**
 * Return whether the next text that is added to these nodes comes first on its line.
 * @param {OutlineChild[]} nodes
 */
export function isAtLineStart(nodes) {
  const last = nodes.findLast((node) => node !== GAP && node !== "") ?? LINE_BREAK;
  return typeof last === "string" && (last.endsWith(LINE_BREAK) || last.endsWith(INDENT));
}

/**
 * Return the words that a style sheet adds to an element, or "". Bullets and icons are left out.
 * @param {Element} element
 * @param {"::before" | "::after"} pseudoElement
 * @param {import("./counters.js").Counters} counters
 */
export function generatedText(element, pseudoElement, counters) {
  const style = getComputedStyle(element, pseudoElement);
  const { content } = style;
  if (content === "none" || content === "normal" || content.includes("url(")) return "";
  if (style.display === "none" || style.visibility !== "visible") return "";
  if (ICON_FONT.test(style.fontFamily)) return "";
  const parts = [...content.matchAll(CONTENT_PART)].map(({ groups = {} }) => {
    const { text, name, separator, listStyle = "decimal" } = groups;
    if (!name) return unescapeCss(text);
    if (element.closest("pre")) return ""; // The number of a line is no part of the code.
    const values = counters.valuesAt(element, pseudoElement, name);
    const numbers = values.map((value) => formatMarker(value, listStyle));
    return separator === undefined ? numbers.at(-1) : numbers.join(unescapeCss(separator));
  });
  const words = parts.join("");
  return /[\p{L}\p{N}\p{Sc}%]/u.test(words) ? words : "";
}

/** @param {string} text What stands between the quotes of a CSS string. */
function unescapeCss(text) {
  return text.replace(/\\[0-9a-f]{1,6} ?/g, " ").replace(/\\(.)/g, "$1");
}

/** @param {HTMLOptionElement} option */
export function optionText(option) {
  return collapseSpaces(option.label || option.value);
}

/**
 * Return the options of a `<select>`, or the suggestions of an input's `<datalist>`.
 * @param {PageElement} field
 */
export function optionsOf(field) {
  if (field.localName === "select") {
    return [...(field.options ?? [])].filter((option) => !option.hidden).map(describeOption);
  }
  return [...(field.list?.options ?? [])].map(describeSuggestion);
}

/**
 * Return an option's text. The first option of a group also carries the group's label.
 * @param {HTMLOptionElement} option
 */
function describeOption(option) {
  let text = optionText(option);
  if (option.disabled && option.value) text += " (disabled)";
  const group = /** @type {HTMLOptGroupElement} */ (option.parentElement);
  const startsGroup = group.localName === "optgroup" && option === group.firstElementChild;
  return startsGroup ? `<${collapseSpaces(group.label)}> ${text}` : text;
}

/** @param {HTMLOptionElement} suggestion */
function describeSuggestion({ value, label }) {
  return label && label !== value ? `${value} (${label})` : value;
}

/** Numbers the items of ordered lists, because text may refer to "item 7" or "clause b". */
export class ListNumbering {
  /** @type {Map<Element, number>} */
  lastNumberByList = new Map();

  /**
   * Return the number or letter that an item shows, or "". Call this for each item in order.
   * @param {PageElement} item
   */
  markerOf(item) {
    const list = /** @type {HTMLOListElement | null} */ (item.closest("ol, ul"));
    if (list?.localName !== "ol") return "";
    const number = item.hasAttribute("value") ? item.value : this.nextNumber(list);
    this.lastNumberByList.set(list, number);
    return formatMarker(number, getComputedStyle(item).listStyleType);
  }

  /** @param {HTMLOListElement} list */
  nextNumber(list) {
    const last = this.lastNumberByList.get(list);
    if (last !== undefined) return list.reversed ? last - 1 : last + 1;
    return list.reversed && !list.hasAttribute("start") ? list.children.length : list.start;
  }
}

/**
 * Write an item's number in a CSS `list-style-type`.
 * @param {number} number
 * @param {string} listStyle
 */
function formatMarker(number, listStyle) {
  if (/^(none|disc|circle|square)$/.test(listStyle)) return "";
  let text = String(number).padStart(listStyle === "decimal-leading-zero" ? 2 : 1, "0");
  if (number >= 1 && number <= MAX_SPELLED_NUMBER) {
    if (/roman/.test(listStyle)) text = toRoman(number);
    else if (/alpha|latin/.test(listStyle)) text = toLetters(number);
  }
  return listStyle.startsWith("upper") ? text.toUpperCase() : text;
}

/** @param {number} number */
function toRoman(number) {
  let text = "";
  let rest = number;
  for (const [numeral, value] of ROMAN_NUMERALS) {
    text += numeral.repeat(Math.floor(rest / value));
    rest %= value;
  }
  return text;
}

/**
 * Write 1 as "a", 26 as "z" and 27 as "aa".
 * @param {number} number
 */
function toLetters(number) {
  let text = "";
  for (let rest = number; rest > 0; rest = Math.floor((rest - 1) / ALPHABET.length)) {
    text = ALPHABET[(rest - 1) % ALPHABET.length] + text;
  }
  return text;
}
