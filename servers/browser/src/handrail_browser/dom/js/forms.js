// Reads and sets form fields.

import { startTracking } from "./activity.js";
import { stringify } from "./builtins.js";
import { isExpanded } from "./dropdowns.js";
import { editorAround, takesKeysForEditor } from "./editors.js";
import {
  controlRole,
  describe,
  inputRole,
  isChecked,
  isChosenByClass,
  isDisabled,
  isField,
  isHiddenTwin,
  isToggle,
  shownValue,
} from "./elements.js";
import { idOf } from "./ids.js";
import { requireUsable } from "./mouse.js";
import { Refusal } from "./refusal.js";
import { optionText } from "./text.js";
import {
  attribute,
  collapseSpaces,
  descendantsOf,
  focusedElement,
  isRendered,
  parentOf,
  rootOf,
} from "./tree.js";

const MAX_LISTED_OPTIONS = 30;
// Inputs of these types are set in one step, because keys would go to their picker.
const PICKER_EXAMPLES = new Map([
  ["date", "2024-12-31"],
  ["time", "23:59"],
  ["datetime-local", "2024-12-31T23:59"],
  ["month", "2024-12"],
  ["week", "2024-W52"],
  ["color", "#ff8800"],
]);
const FIELD_ROLE = /^(checkbox|combobox|radio|searchbox|slider|spinbutton|switch|textbox)$/;

/**
 * The field that is about to get text, and the element that had the focus before it.
 * @type {{element: PageElement, previous: Element | null, append: boolean} | undefined}
 */
let nextTyping;

/**
 * Return the field that an element stands for: itself, the one it labels, or the only one in it.
 * @param {PageElement} element
 * @returns {PageElement}
 */
function fieldOf(element) {
  if (isField(element) || element.isContentEditable || element.editContext) return element;
  if (element.control) return element.control;
  if (element.hasAttribute("aria-checked")) return element;
  const inside = descendantsOf(element).filter(
    (inner) => (isField(inner) && inner.type !== "hidden") || FIELD_ROLE.test(controlRole(inner)),
  );
  const usable = inside.filter((field) => !isHiddenTwin(field) && isRendered(field));
  const fields = usable.length || controlRole(element) ? usable : inside;
  // The parts of a date are typed one after another, from the first.
  const isOneField = fields.length === 1 || fields.every((field) => kindOf(field) === "segment");
  return (isOneField && fields[0]) || element;
}

/**
 * Return how a field is worked. `FieldKind` in actions/fields.py describes the kinds.
 * @param {PageElement} field
 */
function kindOf(field) {
  const role = controlRole(field);
  const hasState = field.hasAttribute("aria-checked") || field.hasAttribute("aria-pressed");
  if (isToggle(field) || /checkbox|radio|switch/.test(role) || hasState) return "toggle";
  if (role === "slider") return "slider";
  if (role === "spinbutton" && !isField(field)) return "segment";
  if (takesKeysForEditor(field)) {
    return /terminal|console/i.test(attribute(field, "aria-label")) ? "keys" : "editor";
  }
  const opensList = /combobox|listbox/.test(role) || field.hasAttribute("aria-haspopup");
  const takesText = isField(field) ? !field.readOnly : field.isContentEditable;
  if (field.localName === "select" || (opensList && !takesText)) return "select";
  if (role === "combobox" && field.localName === "input") return "combobox";
  if (field.isContentEditable && !parentOf(field)?.isContentEditable) return "editable";
  if (takesText) return "text";
  const isWidget = !isField(field) && !/^(button|link|tab|menuitem)$/.test(role);
  // Keys that go to a mere container could set off the page's shortcuts.
  const takesFocus = Number(field.tabIndex) >= 0 || attribute(field, "role") === "gridcell";
  return isWidget && takesFocus && !descendantsOf(field).some(isField) ? "keys" : "other";
}

/**
 * Return what a field is, and what it holds. `FieldState` in actions/fields.py describes that.
 * @param {PageElement} element
 */
export function fieldState(element) {
  const field = fieldOf(element);
  const kind = kindOf(field);
  const value = String(valueOf(field, kind) ?? "");
  return {
    id: idOf(field),
    role: controlRole(field),
    kind,
    value,
    expanded: isExpanded(field),
    tag: field.localName,
    read_only: field.readOnly === true,
  };
}

/**
 * @param {PageElement} field
 * @param {string} kind
 */
function valueOf(field, kind) {
  if (kind === "toggle") {
    return (
      isChecked(field) || attribute(field, "aria-pressed") === "true" || isChosenByClass(field)
    );
  }
  if (kind === "select")
    return isField(field) ? shownValue(field) : collapseSpaces(field.innerText);
  if (kind === "editor") return editorAround(field).innerText;
  if (kind === "slider" && !isField(field)) return attribute(field, "aria-valuenow");
  return field.isContentEditable ? field.innerText : field.value;
}

/**
 * Give a field the focus. Refuse if its keys would go elsewhere, as they do behind a modal dialog.
 * @param {PageElement} element
 */
export function focusField(element) {
  startTracking();
  requireUsable(element);
  if (element.readOnly && kindOf(element) !== "select") {
    throw new Refusal("conflict", "is read-only (for a date picker, give 2024-12-31)", {
      retry: true,
    });
  }
  let host = element; // In an editor, the outermost editable element takes the focus.
  for (let outer = parentOf(host); outer?.isContentEditable; outer = parentOf(outer)) {
    if (!isField(host) && kindOf(host) !== "segment") host = outer;
  }
  host.focus?.();
  if (rootOf(host).activeElement !== host) {
    throw new Refusal("conflict", "does not take the focus", { retry: true });
  }
}

/**
 * Focus a field and select its text or, with `append`, put the caret after the text.
 * @param {PageElement} element
 * @param {{text: string, append: boolean}} input
 * @returns {boolean} Whether the server must now type the text. A picker gets its value here.
 */
export function prepareTyping(element, { text, append }) {
  requireTextField(element, text);
  const previous = focusedElement();
  focusField(element);
  if (PICKER_EXAMPLES.has(element.type)) {
    setPickerValue(element, text.trim());
    return false;
  }
  placeCaret(element, append);
  nextTyping = previous === element ? undefined : { element, previous, append };
  return true;
}

/**
 * @param {PageElement} field
 * @param {boolean} append
 */
function placeCaret(field, append) {
  if (isField(field)) field.select?.();
  else getSelection()?.selectAllChildren(field);
  if (append) getSelection()?.modify("move", "forward", "documentboundary");
}

/**
 * A field may take the focus back a moment after it was left, as one that checks its value does.
 * Keep the text for the next field out of it: that may be a password.
 * @param {Event} event
 */
function keepTypingInField(event) {
  if (!nextTyping || !event.isTrusted) return;
  const { element, previous, append } = nextTyping;
  nextTyping = undefined;
  if (focusedElement() !== previous || !element.isConnected) return;
  element.focus?.();
  if (focusedElement() === previous) event.preventDefault();
  else placeCaret(element, append);
}

addEventListener("beforeinput", keepTypingInField, true);
// After a click, text is meant for wherever the focus is.
addEventListener("pointerdown", () => (nextTyping = undefined), true);

/**
 * Take the focus from a field, as moving on to the next one does. Many apps take a value only then.
 * @param {PageElement} field
 * @param {{comeBack: boolean}} options
 */
export function leaveField(field, { comeBack }) {
  if (focusedElement() !== field) return;
  field.blur?.();
  if (comeBack) field.focus?.();
}

/**
 * Put a native slider one step away from a value. The server takes the last step with a real key,
 * because an app may take a value only when a key or the mouse is released.
 * @param {PageElement} slider
 * @param {number} wanted
 */
export function moveSliderNear(slider, wanted) {
  if (!isField(slider)) return;
  setNativeValue(slider, String(wanted));
  if (slider.step !== "any") {
    const reached = slider.value;
    slider.stepDown?.();
    if (slider.value === reached) slider.stepUp?.();
  }
  slider.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  if (slider.step === "any") slider.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Tell a native slider that the mouse has let go of it, for an app that ignores the keys.
 * @param {PageElement} slider
 */
export function releaseSlider(slider) {
  if (!isField(slider)) return;
  slider.dispatchEvent(new PointerEvent("pointerup", { bubbles: true, composed: true }));
  slider.dispatchEvent(new MouseEvent("mouseup", { bubbles: true, composed: true }));
}

/**
 * Refuse an element that cannot take this text.
 * @param {PageElement} element
 * @param {string} text
 */
function requireTextField(element, text) {
  const takesKeys = isField(element) && !/^(button|checkbox|radio|file)$/.test(inputRole(element));
  if (!takesKeys && !element.isContentEditable) {
    throw new Refusal("invalid", `is ${describe(element)}, which takes no text`);
  }
  if (element.type === "number" && isNaN(Number(text))) {
    throw new Refusal("invalid", "takes a number");
  }
}

/**
 * React watches an input's own `value` property, and ignores a change that is made through it.
 * @param {Element} input
 * @param {string} value
 */
function setNativeValue(input, value) {
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set?.call(input, value);
}

/**
 * @param {PageElement} field
 * @param {string} text
 */
function setPickerValue(field, text) {
  if (!isValidPickerValue(field.type, text)) {
    throw new Refusal("invalid", `takes a value such as ${PICKER_EXAMPLES.get(field.type)}`);
  }
  setNativeValue(field, text);
  dispatchChange(field);
}

/**
 * @param {string} type
 * @param {string} text
 */
function isValidPickerValue(type, text) {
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
  const options = [...(field.options ?? [])];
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
