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
  if (display !== "inline") return style.float === "none" ? LINE_BREAK : " ";
  return style.margin === "0px" && style.padding === "0px" ? "" : GAP;
}

function textOf({ data }, spacing) {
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

// The first option of a group carries the group's label.
function groupedText(option) {
  const group = option.parentElement;
  const opensGroup = group.localName === "optgroup" && option === group.firstElementChild;
  return (opensGroup ? `<${squeeze(group.label)}> ` : "") + optionText(option);
}

function hasWords(children) {
  return children.some((child) =>
    typeof child === "string"
      ? /[^\s\x1f\p{Co}]/u.test(child)
      : child.name || hasWords(child.children ?? []),
  );
}
