// What an element is to a user: its role, its name, its states and its value.

import { queryAll, stringify } from "./builtins.js";
import { takesKeysForEditor } from "./editors.js";
import { attribute, collapseSpaces, isRendered, parentOf, rootOf } from "./tree.js";

const INPUT_ROLES = new Map([
  ["button", "button"],
  ["submit", "button"],
  ["reset", "button"],
  ["image", "button"],
  ["text", "textbox"],
  ["email", "textbox"],
  ["tel", "textbox"],
  ["url", "textbox"],
  ["search", "searchbox"],
  ["range", "slider"],
]);
const TAG_ROLES = new Map([
  ["button", "button"],
  ["summary", "button"],
  ["textarea", "textbox"],
  ["select", "combobox"],
  ["video", "video"],
  ["audio", "audio"],
]);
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
const MIN_CANVAS_WIDTH = 150; // A narrower canvas is a sparkline or an icon.
const MAX_DESCRIPTION_CHARS = 60;
const PASSWORD_NAME = /(^|[\W_])(password|passwd|pwd)\]?$/i;
// Where a page does not use ARIA, a class such as `active` or `chip--selected` marks a choice.
const CHOSEN_CLASS = /(^|\s)((is-|\S+--)?(active|chosen|checked)|(\S+[-_])?selected)(\s|$)/;

/** @type {WeakSet<Element>} */
const passwordFields = new WeakSet();

/**
 * Return whether an element is a native form field.
 * @param {Element} element
 */
export function isField(element) {
  return /^(input|textarea|select)$/.test(element.localName);
}

/**
 * Return whether an element is a native checkbox or radio button.
 * @param {PageElement} element
 */
export function isToggle(element) {
  return element.localName === "input" && /^(checkbox|radio)$/.test(element.type);
}

/** @param {Element} element */
export function isDisabled(element) {
  return element.matches(":disabled") || attribute(element, "aria-disabled") === "true";
}

/** @param {PageElement} element */
export function isChecked(element) {
  if (isToggle(element)) return element.checked === true;
  return attribute(element, "aria-checked") === "true";
}

/**
 * Return whether a class marks an element as chosen, and no ARIA attribute says either way.
 * @param {Element} element
 */
export function isChosenByClass(element) {
  if (isField(element) || !CHOSEN_CLASS.test(attribute(element, "class"))) return false;
  const states = ["selected", "checked", "pressed", "current", "expanded"];
  return !states.some((state) => element.hasAttribute(`aria-${state}`));
}

/**
 * Return whether a field only carries the value of a drawn control, for its form. Neither the
 * eye, the keyboard nor a screen reader finds it.
 * @param {PageElement} element
 */
export function isHiddenTwin(element) {
  if (!isField(element) || element.tabIndex !== -1 || element.type === "file") return false;
  const unspoken = element.closest("[aria-hidden=true]");
  if (!unspoken && element.localName !== "select") return false;
  const { opacity, zIndex, clip } = getComputedStyle(element);
  const isTiny = [element, unspoken ?? element].some(
    (box) => box.getBoundingClientRect().width <= 1,
  );
  return opacity === "0" || Number(zIndex) < 0 || isTiny || clip === "rect(0px, 0px, 0px, 0px)";
}

/**
 * Return whether an element is a password field, or ever was one. A "show password" button
 * changes the field's type, and its value must stay secret after that.
 * @param {PageElement} element
 */
export function isPassword(element) {
  if (element.localName !== "input") return false;
  if (element.type === "password" || (element.type === "text" && looksLikePassword(element))) {
    passwordFields.add(element);
  }
  return passwordFields.has(element);
}

/**
 * Return whether a text field is named like a password, or draws its text as dots.
 * @param {PageElement} field
 */
function looksLikePassword(field) {
  const autocomplete = attribute(field, "autocomplete");
  if (autocomplete.endsWith("current-password") || PASSWORD_NAME.test(field.name ?? ""))
    return true;
  // Many ordinary fields claim to be for a new password, only to turn the browser's autofill off.
  if (autocomplete.endsWith("new-password") && /passw|pwd/i.test(wordsAbout(field))) return true;
  const textSecurity = getComputedStyle(field).getPropertyValue("-webkit-text-security");
  return /disc|circle|square/.test(textSecurity);
}

/** @param {PageElement} field */
function wordsAbout(field) {
  const attributes = ["id", "name", "placeholder"].map((name) => attribute(field, name));
  return [...attributes, ariaName(field), field.labels?.[0]?.textContent].join(" ");
}

/**
 * Return the hidden field that a label stands for, or else the element itself. Styled checkboxes
 * and file inputs are often hidden, and are used through their labels. A hidden text field is not:
 * an editor has taken its place.
 * @param {PageElement} element
 * @returns {PageElement}
 */
export function fieldBehind(element) {
  const field = element.localName === "label" ? element.control : null;
  return field && !isRendered(field) && !isTypedInto(field) ? field : element;
}

/** @param {PageElement} field */
function isTypedInto(field) {
  return field.localName === "textarea" || /^(textbox|searchbox)$/.test(inputRole(field));
}

/**
 * Return the links of an image's map.
 * @param {PageElement} image
 */
export function mapAreasOf(image) {
  if (!image.useMap) return [];
  const name = CSS.escape(image.useMap.slice("#".length));
  return queryAll(rootOf(image), `map[name="${name}"] area[href]`);
}

/**
 * Return the first role in an element's `role` attribute, or "".
 * @param {Element} element
 */
export function explicitRole(element) {
  const [role] = attribute(element, "role").split(" ");
  return role;
}

/**
 * Return the role that a field has by its `type`.
 * @param {PageElement} field
 */
export function inputRole(field) {
  return INPUT_ROLES.get(field.type) ?? field.type;
}

/**
 * Return an element's role if it is a control, or else "".
 * @param {PageElement} element
 */
export function controlRole(element) {
  const role = explicitRole(element);
  const tag = element.localName;
  if (isPassword(element)) return "password";
  if (role === "textbox" && showsChoice(element)) return "";
  if (CONTROL_ROLES.has(role)) return role;
  if (tag === "input") return inputRole(element);
  if (tag === "a" && element.matches(":any-link")) return "link";
  if (element.editContext) return "textbox";
  if (element.isContentEditable && !parentOf(element)?.isContentEditable) return "textbox";
  if (tag === "canvas" && element.width >= MIN_CANVAS_WIDTH) return "canvas";
  return TAG_ROLES.get(tag) ?? "";
}

/**
 * Return whether an element is the part of a drawn drop-down that only shows what is chosen.
 * @param {PageElement} element
 */
function showsChoice(element) {
  const takesText = isField(element) || element.isContentEditable;
  return !takesText && element.closest("[role=combobox]") !== null;
}

/**
 * Return the name that `aria-labelledby` or `aria-label` gives an element, or "".
 * @param {Element} element
 */
export function ariaName(element) {
  const root = rootOf(element);
  const ids = attribute(element, "aria-labelledby").split(" ").filter(Boolean);
  const labels = ids.flatMap((id) => root.getElementById(id) ?? []);
  const texts = new Set(labels.map((it) => attribute(it, "aria-label") || it.textContent));
  return collapseSpaces([...texts].join(" ")) || attribute(element, "aria-label");
}

/**
 * Return the names of the states that a control is in, such as "checked".
 * @param {PageElement} element
 */
export function statesOf(element) {
  const aria = (/** @type {string} */ name) => attribute(element, `aria-${name}`);
  const expanded =
    element.localName === "summary" ? String(parentDetails(element)?.open) : aria("expanded");
  const states = {
    checked: isChecked(element),
    mixed: element.indeterminate === true || aria("checked") === "mixed",
    pressed: aria("pressed") === "true",
    selected: aria("selected") === "true" || isChosenByClass(element),
    current: !["", "false"].includes(aria("current")),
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
  return Object.entries(states)
    .filter(([, isOn]) => isOn)
    .map(([name]) => name);
}

/**
 * @param {Element} summary
 * @returns {PageElement | null}
 */
function parentDetails(summary) {
  return summary.parentElement;
}

/**
 * Return a control's value as a snapshot shows it. A password is masked.
 * @param {PageElement} element
 * @returns {string}
 */
export function shownValue(element) {
  if (element.localName === "select") {
    return [...(element.selectedOptions ?? [])]
      .map((option) => collapseSpaces(option.label))
      .join(", ");
  }
  if (!isField(element)) {
    return attribute(element, "aria-valuetext") || attribute(element, "aria-valuenow");
  }
  if (isToggle(element) || inputRole(element) === "button" || takesKeysForEditor(element))
    return "";
  if (element.type === "file")
    return [...(element.files ?? [])].map((file) => file.name).join(", ");
  return isPassword(element) && element.value ? "***" : element.value;
}

/**
 * Return the state of each field under a root. It changes without any mutation.
 * @param {Node} root
 */
export function fieldValues(root) {
  return queryAll(root, "input, textarea, option").map((field) => [
    field.value,
    field.checked ?? field.selected,
    field.indeterminate,
    field.validationMessage,
  ]);
}

/**
 * Describe an element for a message, as in `<button#save> "Save"`.
 * @param {PageElement} element
 */
export function describe(element) {
  const id = attribute(element, "id");
  const [firstClass] = attribute(element, "class").split(" ");
  let selector = element.localName;
  if (id) selector += `#${id}`;
  else if (firstClass) selector += `.${firstClass}`;
  const tag = `<${selector.slice(0, MAX_DESCRIPTION_CHARS)}>`;
  const text = ariaName(element) || collapseSpaces((element.labels?.[0] ?? element).innerText);
  return text ? `${tag} ${stringify(text.slice(0, MAX_DESCRIPTION_CHARS))}` : tag;
}
