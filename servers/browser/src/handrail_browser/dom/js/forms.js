// Reads and sets form fields.

import { startTracking } from "./activity.js";
import { queryAll, shadowRootOf, stringify } from "./builtins.js";
import {
  controlRole,
  describe,
  explicitRole,
  inputRole,
  isChecked,
  isDisabled,
  isField,
  isToggle,
  shownValue,
} from "./elements.js";
import { idOf } from "./ids.js";
import { requireUsable } from "./mouse.js";
import { Refusal } from "./refusal.js";
import { optionText } from "./text.js";
import { collapseSpaces, parentOf, rootOf } from "./tree.js";

const MAX_LISTED_OPTIONS = 30;
// Inputs of these types are set in one step, because keys would go to their picker.
const PICKER_EXAMPLES = new Map([
  ["date", "2024-12-31"],
  ["time", "23:59"],
  ["datetime-local", "2024-12-31T23:59"],
  ["month", "2024-12"],
  ["week", "2024-W52"],
  ["color", "#ff8800"],
  ["range", "a number"],
]);

/**
 * Return the field that an element stands for: itself, the one it labels, or the only one in it.
 * @param {PageElement} element
 * @returns {PageElement}
 */
function fieldOf(element) {
  if (isField(element) || element.isContentEditable) return element;
  if (element.control) return element.control;
  const root = shadowRootOf(element) ?? element;
  const inside = queryAll(root, "input:not([type=hidden]), textarea, select");
  return inside.length === 1 ? inside[0] : element;
}

/**
 * Return a field's id, role, kind and value. `FieldState` in actions/input.py describes them.
 * @param {PageElement} element
 */
export function fieldState(element) {
  const field = fieldOf(element);
  const id = idOf(field);
  const role = controlRole(field);
  if (isToggle(field) || /checkbox|radio|switch/.test(role) || field.hasAttribute("aria-checked")) {
    return { id, role, kind: "toggle", value: String(isChecked(field)) };
  }
  const opensList = /combobox|listbox/.test(role) || field.hasAttribute("aria-haspopup");
  const takesText = isField(field) ? !field.readOnly : field.isContentEditable;
  if (field.localName === "select" || (opensList && !takesText)) {
    return { id, role, kind: "select", value: shownValue(field) };
  }
  const text = field.isContentEditable ? field.innerText : field.value;
  return { id, role, kind: takesText ? "text" : "other", value: String(text ?? "") };
}

/**
 * Focus a field and select its text or, with `append`, put the caret after the text.
 * @param {PageElement} element
 * @param {{text: string, append: boolean}} input
 * @returns {boolean} Whether the server must now type the text. A picker gets its value here.
 */
export function prepareTyping(element, { text, append }) {
  startTracking();
  requireTextField(element, text);
  let host = element; // In an editor, the outermost editable element takes the focus.
  while (!isField(host) && parentOf(host)?.isContentEditable) host = parentOf(host);
  host.focus();
  if (PICKER_EXAMPLES.has(element.type)) {
    setPickerValue(element, text.trim());
    return false;
  }
  // The keys must not go to another field, as they would behind a modal dialog.
  if (rootOf(host).activeElement !== host) {
    throw new Refusal("conflict", "does not take the focus", { retry: true });
  }
  if (isField(element)) element.select();
  else getSelection().selectAllChildren(element);
  if (append) getSelection().modify("move", "forward", "documentboundary");
  return true;
}

/**
 * Refuse an element that cannot take this text.
 * @param {PageElement} element
 * @param {string} text
 */
function requireTextField(element, text) {
  requireUsable(element);
  if (element.readOnly) throw new Refusal("conflict", "is read-only", { retry: true });
  if (element.localName === "select") throw new Refusal("nativeSelect", "is a <select>");
  const takesKeys = isField(element) && !/^(button|checkbox|radio|file)$/.test(inputRole(element));
  if (!takesKeys && explicitRole(element) === "slider") {
    throw new Refusal("invalid", "is a custom slider: click it, then press arrow keys");
  }
  if (!takesKeys && !element.isContentEditable) {
    throw new Refusal("invalid", `is ${describe(element)}, which takes no text`);
  }
  if (element.type === "number" && isNaN(Number(text))) {
    throw new Refusal("invalid", "takes a number");
  }
}

/**
 * @param {PageElement} field
 * @param {string} text
 */
function setPickerValue(field, text) {
  if (!isValidPickerValue(field.type, text)) {
    throw new Refusal("invalid", `takes a value such as ${PICKER_EXAMPLES.get(field.type)}`);
  }
  // React watches the element's own `value` property, and ignores a change made through it.
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, text);
  dispatchChange(field);
}

/**
 * @param {string} type
 * @param {string} text
 */
function isValidPickerValue(type, text) {
  if (type === "range") return text !== "" && !isNaN(Number(text));
  if (type === "color") return CSS.supports("color", text);
  // An input for a date or a time drops a value that it cannot parse.
  const trial = Object.assign(document.createElement("input"), { type, value: text });
  return text === "" || trial.value !== "";
}

/**
 * Send the events that a user's change of a field causes.
 * @param {Element} field
 */
function dispatchChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Choose options in a `<select>`, and return its new value.
 * @param {PageElement} element
 * @param {string[]} wanted The options' labels or values.
 */
export function selectOptions(element, wanted) {
  const field = fieldOf(element);
  if (field.localName !== "select") throw new Refusal("customSelect", "is not a <select>");
  if (isDisabled(field)) throw new Refusal("conflict", "is disabled", { retry: true });
  if (wanted.length > 1 && !field.multiple) throw new Refusal("invalid", "takes one option");
  const options = [...field.options];
  const chosen = wanted.map((text) => findOption(options, text));
  startTracking();
  for (const option of options) option.selected = chosen.includes(option);
  dispatchChange(field);
  return shownValue(field);
}

/**
 * Find an enabled option by its exact label, else by its value, else by its label in any case.
 * @param {HTMLOptionElement[]} options
 * @param {string} text
 */
function findOption(options, text) {
  const label = collapseSpaces(text);
  const found =
    options.find((option) => optionText(option) === label) ??
    options.find((option) => option.value === text) ??
    options.find((option) => optionText(option).toLowerCase() === label.toLowerCase());
  if (!found) {
    const offered = options.slice(0, MAX_LISTED_OPTIONS).map(optionText);
    if (options.length > MAX_LISTED_OPTIONS) offered.push("…");
    const problem = `has no option ${stringify(text)}, only ${offered.join("|")}`;
    throw new Refusal("invalid", problem, { retry: true });
  }
  if (found.matches(":disabled")) throw new Refusal("conflict", `has ${stringify(text)} disabled`);
  return found;
}
