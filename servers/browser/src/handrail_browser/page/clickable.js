// Which elements can be worked, though they have no role that says so.

const LONGEST_FOCUSABLE = 200;
const MOST_OWN_EVENTS = 6; // what listens for more is the root of a framework's whole app
const HANDLERS = [...MOUSE_EVENTS, "mouseover"].map((type) => `on${type}`);
const hoverRules = new WeakMap();

// Why an element with no role can still be worked, if it can. From the surest reason down:
// it "says so", "looks it", "listens", or "may be" what its list or a style sheet means.
function clickability(element, outer, inner, opensOnHover) {
  const tag = element.localName;
  if (tag === "html" || tag === "body" || (tag === "label" && element.control)) return "";
  if (element.hasAttribute("onclick") || element.getAttribute("draggable") === "true")
    return "says so";
  if (inner.pointer && !outer.pointer) return "looks it";
  if ((outer.inControl && inner.pointer) || listening.get(element)?.size > MOST_OWN_EVENTS)
    return "";
  if (listens(element) || takesFocus(element)) return "listens";
  return opensOnHover || (tag === "li" && listens(element.parentNode)) ? "may be" : "";
}

const listens = (element) => listening.has(element) || HANDLERS.some((name) => element[name]);

// A long text or a listing takes the focus only so that keys can scroll it.
function takesFocus(element) {
  return (
    element.hasAttribute("tabindex") &&
    (element.tabIndex >= 0 || explicitRole(element) === "gridcell") &&
    !/^(pre|code)$/.test(element.localName) &&
    element.textContent.length <= LONGEST_FOCUSABLE
  );
}

// A calendar's days show a pointer, and a menu its items, only while the mouse is over them.
function changedByHover() {
  const sheets = [...document.styleSheets].flatMap((sheet) => {
    try {
      if (!hoverRules.has(sheet)) hoverRules.set(sheet, hoverSelectors(sheet));
      return hoverRules.get(sheet);
    } catch {
      return []; // another origin's sheet cannot be read
    }
  });
  const matching = (kind) => {
    const selectors = sheets.flatMap((sheet) => sheet[kind]);
    return new Set(selectors.length ? all(document, `:is(${selectors})`) : []);
  };
  return { pointing: matching("pointing"), opening: matching("opening") };
}

function hoverSelectors({ cssRules }) {
  const rules = [...cssRules].filter((rule) => rule.selectorText?.includes(":hover"));
  const hovered = (applies, pattern) =>
    rules
      .filter(({ style }) => applies(style))
      .flatMap((rule) => rule.selectorText.split(/,(?![^(]*\))/))
      .flatMap((selector) => selector.match(pattern)?.[1].replaceAll(":hover", "") ?? []);
  return {
    pointing: hovered(({ cursor }) => cursor === "pointer", /^(.+):hover$/),
    opening: hovered(({ display }) => display && display !== "none", /^([^(]+):hover /),
  };
}
