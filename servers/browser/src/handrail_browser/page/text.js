// The text of elements, as it is laid out.

const LINE_BREAK = "\n";
const GAP = "\x1f"; // a space, if it falls between two words
const ICON_FONT = /Material (Icons|Symbols)/;

function childrenOf(element) {
  const assigned = element.localName === "slot" ? element.assignedNodes() : [];
  if (assigned.length) return assigned;
  const children = [];
  const parent = shadowOf(element) ?? element;
  for (let child = parent.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

// What parts an element from its neighbours.
function edgeOf(display, style) {
  if (display === "contents" || display.startsWith("ruby")) return "";
  if (display.endsWith("math") || display.startsWith("inline-")) return GAP;
  if (display.startsWith("table-")) return LINE_BREAK;
  if (display !== "inline") return style.float === "none" ? LINE_BREAK : " ";
  return style.margin === "0px" && style.padding === "0px" ? "" : GAP;
}

function spaced(data, spacing) {
  if (spacing === "collapse") return data.replace(/\s+/g, " ");
  return spacing === "preserve-breaks" ? data.replace(/[^\S\n]+/g, " ") : data;
}

// Words that a style sheet adds. Bullets and icon glyphs are left out.
function generated(element, pseudo, out) {
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (content === "none" || content === "normal" || content.includes("url(")) return;
  if (
    style.display === "none" ||
    style.visibility !== "visible" ||
    ICON_FONT.test(style.fontFamily)
  )
    return;
  const text = [...content.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, part]) => part).join("");
  const plain = text.replace(/\\[0-9a-f]{1,6} ?/g, " ").replace(/\\(.)/g, "$1");
  if (/[\p{L}\p{N}\p{Sc}%]/u.test(plain)) out.push(GAP, plain, GAP);
}

const optionText = (option) => squeeze(option.label || option.value);

// What a field offers, if anything. The first option of a group carries the group's label.
function optionsOf(field) {
  if (field.localName !== "select") return [...(field.list?.options ?? [])].map(suggestion);
  return [...field.options]
    .filter((option) => !option.hidden)
    .map((option) => {
      const group = option.parentElement;
      const opensGroup = group.localName === "optgroup" && option === group.firstElementChild;
      const text = optionText(option) + (option.disabled && option.value ? " (disabled)" : "");
      return opensGroup ? `<${squeeze(group.label)}> ${text}` : text;
    });
}

const suggestion = ({ value, label }) => (label && label !== value ? `${value} (${label})` : value);

const NUMERALS = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40 };
Object.assign(NUMERALS, { x: 10, ix: 9, v: 5, iv: 4, i: 1 });

function inRoman(number) {
  const [numeral, worth] = Object.entries(NUMERALS).find(([, worth]) => worth <= number) ?? [];
  return numeral ? numeral + inRoman(number - worth) : "";
}

const inLetters = (number) =>
  number > 0
    ? inLetters(Math.floor((number - 1) / 26)) + (10 + ((number - 1) % 26)).toString(36)
    : "";

// Counts the items of ordered lists, since text refers to "item 7" or "clause b".
class Numbering {
  last = new Map();

  next(item) {
    const list = item.closest("ol, ul");
    const style = getComputedStyle(item).listStyleType;
    if (list?.localName !== "ol") return "";
    const counted = list.reversed && !list.hasAttribute("start");
    const first = counted ? list.children.length : list.start;
    const following = this.last.has(list) ? this.last.get(list) + (list.reversed ? -1 : 1) : first;
    const number = item.hasAttribute("value") ? item.value : following;
    this.last.set(list, number);
    if (style === "none") return "";
    const spell = /roman/.test(style) ? inRoman : /alpha|latin/.test(style) ? inLetters : String;
    const text = (number < 4000 && spell(number)) || String(number);
    return style.startsWith("upper") ? text.toUpperCase() : text;
  }
}

function hasWords(children) {
  return children.some((child) =>
    typeof child === "string"
      ? /[^\s\x1f\p{Co}]/u.test(child)
      : child.name || hasWords(child.children ?? []),
  );
}
