// Which elements can be worked, though they have no role that says so.

const LONGEST_FOCUSABLE = 200;
const hoverRules = new WeakMap();

// Why an element with no role can still be worked, if it can.
function clickability(element, outer, inner) {
  const tag = element.localName;
  if (tag === "html" || tag === "body" || (tag === "label" && element.control)) return "";
  if (element.hasAttribute("onclick") || element.getAttribute("draggable") === "true")
    return "says so";
  if (inner.pointer && !outer.pointer) return "looks it";
  if (outer.inControl && inner.pointer) return "";
  const handles =
    listening.has(element) ||
    element.onclick ||
    element.ondblclick ||
    element.ondrop ||
    element.oncontextmenu ||
    element.onmousedown ||
    element.onmouseover ||
    element.onmouseenter;
  // A long text or a listing takes the focus only so that keys can scroll it.
  const focusable =
    element.tabIndex >= 0 &&
    element.hasAttribute("tabindex") &&
    !/^(pre|code)$/.test(tag) &&
    element.textContent.length <= LONGEST_FOCUSABLE;
  return handles || focusable ? "listens" : "";
}

// A calendar's days, say, show that they can be clicked only while the mouse is over them.
function pointedOnHover() {
  const selectors = [...document.styleSheets].flatMap((sheet) => {
    try {
      if (!hoverRules.has(sheet)) hoverRules.set(sheet, pointerSelectors(sheet));
      return hoverRules.get(sheet);
    } catch {
      return []; // another origin's sheet cannot be read
    }
  });
  return new Set(selectors.length ? all(document, `:is(${selectors})`) : []);
}

function pointerSelectors({ cssRules }) {
  return [...cssRules]
    .filter((rule) => rule.selectorText?.includes(":hover") && rule.style.cursor === "pointer")
    .flatMap((rule) => rule.selectorText.split(/,(?![^(]*\))/))
    .filter((selector) => selector.endsWith(":hover"))
    .map((selector) => selector.replaceAll(":hover", ""));
}
