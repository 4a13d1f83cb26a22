// What an element is to a user: its role, its name and its state.

const INPUT_ROLES = {
  __proto__: null,
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  text: "textbox",
  email: "textbox",
  tel: "textbox",
  url: "textbox",
  search: "searchbox",
  range: "slider",
};
const TAG_ROLES = {
  __proto__: null,
  button: "button",
  summary: "button",
  textarea: "textbox",
  select: "combobox",
  video: "video",
  audio: "audio",
};
const CONTROL_ROLES = new Set([
  "button",
  "checkbox",
  "combobox",
  "link",
  "listbox",
  "menuitem",
  "menuitemcheckbox",
  "menuitemradio",
  "option",
  "radio",
  "searchbox",
  "slider",
  "spinbutton",
  "switch",
  "tab",
  "textbox",
  "treeitem",
]);
const ICON_CLASS = /(?:^|\s)(?:fa|glyphicon|icon|ion|bi|mdi|octicon|lucide|ti|pi)-([a-z][\w-]+)/g;
const ICON_STYLE = /^(solid|regular|light|brands|fw|lg|sm|xs|spin|bar|button|only)$/;
const LONGEST_HINT = 30;
const SMALLEST_CANVAS = 150; // anything narrower is a sparkline or an icon
const GENERATED = /\d{3}|[:_-]\d|^:/; // an id or a class that a framework has made up
const LAYOUT_CLASS = /^(clearfix|(inline-)?(flex|block)|relative|absolute|(pull|float|col)-.*)$/;
// A custom element may keep its role and its states out of its attributes.
const INTERNAL_NAMES = new Map(
  Object.keys(ElementInternals.prototype)
    .filter((key) => /^(role|aria(?!.*Elements?$))/.test(key))
    .map((key) => [key.replace("aria", "aria-").toLowerCase(), key]),
);
const PASSWORD_NAME = /(^|[\W_])(password|passwd|pwd)\]?$/i;

// Ids are never reused, and the server turns them into refs.
const windowId = `${performance.timeOrigin}:${Math.random()}`;
const ids = new WeakMap();
const elements = new Map();
const forget = new FinalizationRegistry((id) => elements.delete(id));
const passwordFields = new WeakSet();
let lastId = 0;

function idOf(element) {
  if (!ids.has(element)) {
    ids.set(element, ++lastId);
    elements.set(lastId, new WeakRef(element));
    forget.register(element, lastId);
  }
  return ids.get(element);
}

// A pop-up's or a frame's first page takes over the window of the blank one before it, and us.
const documentId = () => `${windowId}:${idOf(document)}`;
const placeOf = (element) => [documentId(), idOf(element)];

const squeeze = (text) => (text ? text.replace(/\s+/g, " ").trim() : "");
const attribute = (element, name) =>
  squeeze(element.getAttribute(name) ?? internals.get(element)?.[INTERNAL_NAMES.get(name)]);
const explicitRole = (element) => attribute(element, "role").split(" ")[0];
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
const isField = (element) => /^(input|textarea|select)$/.test(element.localName);
const isToggle = (element) =>
  element.localName === "input" && /^(checkbox|radio)$/.test(element.type);
const isDisabled = (element) =>
  element.matches(":disabled") || attribute(element, "aria-disabled") === "true";

// A field stays secret after a "show password" button has changed its type.
function isPassword(element) {
  if (element.localName !== "input") return false;
  const passesForOne = () =>
    [element.autocomplete, element.name].some((name) => PASSWORD_NAME.test(name)) ||
    /disc|circle|square/.test(getComputedStyle(element).webkitTextSecurity);
  if (element.type === "password" || (element.type === "text" && passesForOne())) {
    passwordFields.add(element);
  }
  return passwordFields.has(element);
}

// Styled checkboxes and file inputs are often hidden, and worked through their labels.
function fieldBehind(element) {
  const field = element.localName === "label" && element.control;
  return field && !isShown(field) ? field : element;
}

function areasOf(image) {
  if (!image.useMap) return [];
  const name = CSS.escape(image.useMap.slice(1));
  return all(image.getRootNode(), `map[name="${name}"] area[href]`);
}

function controlRole(element) {
  const role = explicitRole(element);
  const tag = element.localName;
  if (isPassword(element)) return "password";
  if (CONTROL_ROLES.has(role)) return role;
  if (tag === "input") return INPUT_ROLES[element.type] ?? element.type;
  if (tag === "a" && element.matches(":any-link")) return "link";
  if (element.isContentEditable && !parentOf(element)?.isContentEditable) return "textbox";
  if (tag === "canvas" && element.width >= SMALLEST_CANVAS) return "canvas";
  return TAG_ROLES[tag];
}

// The name that an element has apart from its content and its labels.
function givenName(element) {
  const root = element.getRootNode();
  const sources = attribute(element, "aria-labelledby").split(" ");
  const named = sources.map((id) => id && root.getElementById(id)?.textContent).join(" ");
  return squeeze(named) || attribute(element, "aria-label");
}

// For a control with no words: what its icon, class or address suggests.
function hintFor(element) {
  const inner = element.querySelector("[title], [aria-label], title");
  if (inner) return givenName(inner) || attribute(inner, "title") || squeeze(inner.textContent);
  const address = attribute(element, "href").replace(/^(#|javascript:).*|\?.*/, "");
  const own = ["name", "id", "data-testid", ...(isField(element) ? [] : ["class"])]
    .map((name) => attribute(element, name).split(" ")[0])
    .filter((word) => !GENERATED.test(word) && !LAYOUT_CLASS.test(word));
  const hint = iconOf(element) || address.split("/").findLast(Boolean) || own.find(Boolean);
  return (hint ?? "").slice(0, LONGEST_HINT);
}

// The name of an icon in the element, by the customs of icon fonts and of SVG sets.
function iconOf(element) {
  const parts = [element, ...all(element, "[class]")];
  const classes = parts.map((part) => attribute(part, "class")).join(" ");
  const named = [...classes.matchAll(ICON_CLASS)].find(([, name]) => !ICON_STYLE.test(name));
  if (named) return named[1];
  const [drawn] = all(element, "svg[data-icon], svg[data-testid], use");
  const source = drawn?.dataset.icon ?? drawn?.dataset.testid ?? drawn?.href.baseVal;
  return source?.split("#").pop();
}

// A tick or a cross may be all that a cell holds.
function iconIn(cell) {
  const icon = cell.firstElementChild && !all(cell, "a, button, input").length && iconOf(cell);
  return icon && [...cell.children].some(isShown) ? `(${icon.slice(0, LONGEST_HINT)})` : "";
}

function isChecked(element) {
  return isToggle(element) ? element.checked : attribute(element, "aria-checked") === "true";
}

function statesOf(element) {
  const aria = (name) => attribute(element, `aria-${name}`);
  const expanded =
    element.localName === "summary" ? String(element.parentElement?.open) : aria("expanded");
  const states = {
    checked: isChecked(element),
    mixed: element.indeterminate === true || aria("checked") === "mixed",
    pressed: aria("pressed") === "true",
    selected: aria("selected") === "true",
    current: aria("current") && aria("current") !== "false",
    expanded: expanded === "true",
    collapsed: expanded === "false",
    ascending: aria("sort") === "ascending",
    descending: aria("sort") === "descending",
    disabled: isDisabled(element),
    readonly: element.readOnly === true,
    required: element.required === true || aria("required") === "true",
    multiple: element.multiple === true,
    invalid: aria("invalid") === "true" || element.matches(":user-invalid"),
  };
  return Object.keys(states).filter((name) => states[name]);
}

function valueOf(element) {
  if (element.localName === "select") {
    return [...element.selectedOptions].map((option) => squeeze(option.label)).join(", ");
  }
  if (!isField(element)) {
    return attribute(element, "aria-valuetext") || attribute(element, "aria-valuenow");
  }
  if (isToggle(element) || INPUT_ROLES[element.type] === "button") return "";
  if (element.type === "file") return [...element.files].map((file) => file.name).join(", ");
  return isPassword(element) ? element.value && "***" : element.value;
}

// A few words by which a message can point at an element.
function describe(element) {
  const id = attribute(element, "id");
  const [firstClass] = attribute(element, "class").split(" ");
  const tag = element.localName + (id ? `#${id}` : firstClass ? `.${firstClass}` : "");
  const text = givenName(element) || squeeze((element.labels?.[0] ?? element).innerText);
  return `<${tag.slice(0, 60)}>${text ? ` ${stringify(text.slice(0, 60))}` : ""}`;
}
