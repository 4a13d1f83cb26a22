// Reads and sets form fields.

// The field that typing or choosing is meant for, when its label or its wrapper was named.
function fieldOf(element) {
  if (isField(element) || element.isContentEditable) return element;
  const inside = all(shadowOf(element) ?? element, "input:not([type=hidden]), textarea, select");
  return element.control ?? (inside.length === 1 ? inside[0] : element);
}

// What a form field is and holds.
function fieldState(element) {
  const field = fieldOf(element);
  const role = controlRole(field) ?? "";
  const toggles =
    isToggle(field) || /checkbox|radio|switch/.test(role) || field.hasAttribute("aria-checked");
  const text = field.isContentEditable ? field.innerText : field.value;
  const about = { id: idOf(field), role };
  if (toggles) return { ...about, kind: "toggle", value: String(isChecked(field)) };
  const opensList = /combobox|listbox/.test(role) || field.hasAttribute("aria-haspopup");
  const takesText = isField(field) ? !field.readOnly : field.isContentEditable;
  const chooses = field.localName === "select" || (opensList && !takesText);
  if (chooses) return { ...about, kind: "select", value: valueOf(field) };
  return { ...about, kind: takesText ? "text" : "other", value: String(text ?? "") };
}

// These are set whole: their keys go to a picker.
const PICKED = {
  __proto__: null,
  date: "2024-12-31",
  time: "23:59",
  "datetime-local": "2024-12-31T23:59",
  month: "2024-12",
  week: "2024-W52",
  color: "#ff8800",
  range: "a number",
};

function announceChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

function pick(field, text) {
  const trial = Object.assign(document.createElement("input"), { type: field.type, value: text });
  const takes =
    field.type === "range"
      ? text && !isNaN(text)
      : field.type === "color"
        ? CSS.supports("color", text)
        : !text || trial.value;
  if (!takes) throw new Refusal("invalid", `takes a value such as ${PICKED[field.type]}`);
  // React watches the element's own property, and would ignore a change that was made through it.
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, text);
  announceChange(field);
}

// Puts the caret in a field, over its text or after it. Returns whether keys are to follow.
function readyForText(element, { text, append }) {
  arm();
  requireUsable(element);
  if (element.readOnly) throw new Refusal("conflict", "is read-only", true);
  const typed =
    isField(element) &&
    !/^(button|checkbox|radio|file)$/.test(INPUT_ROLES[element.type] ?? element.type);
  if (element.localName === "select") throw new Refusal("select", "is a <select>");
  if (!typed && explicitRole(element) === "slider")
    throw new Refusal("invalid", "is a drawn slider: click it, then press arrow keys");
  if (!(typed || element.isContentEditable)) {
    throw new Refusal("invalid", `is ${describe(element)}, which takes no text`);
  }
  if (element.type === "number" && isNaN(text)) throw new Refusal("invalid", "takes a number");
  let host = element;
  while (!isField(host) && parentOf(host)?.isContentEditable) host = parentOf(host);
  host.focus();
  if (PICKED[element.type]) return void pick(element, text.trim());
  // Otherwise the keys would go to another field, as behind a modal dialog.
  if (host.getRootNode().activeElement !== host)
    throw new Refusal("conflict", "does not take the focus", true);
  if (isField(element)) element.select();
  else getSelection().selectAllChildren(element);
  if (append) getSelection().modify("move", "forward", "documentboundary");
  return true;
}

function select(element, wanted) {
  const field = fieldOf(element);
  if (field.localName !== "select") throw new Refusal("custom", "is not a <select>");
  if (isDisabled(field)) throw new Refusal("conflict", "is disabled", true);
  if (wanted.length > 1 && !field.multiple) throw new Refusal("invalid", "takes one option");
  const options = [...field.options];
  const chosen = wanted.map((text) => {
    const option =
      options.find((one) => optionText(one) === squeeze(text)) ??
      options.find((one) => one.value === text) ??
      options.find((one) => optionText(one).toLowerCase() === squeeze(text).toLowerCase());
    if (option?.matches(":disabled"))
      throw new Refusal("conflict", `has ${stringify(text)} disabled`);
    if (option) return option;
    const offered =
      options.slice(0, 30).map(optionText).join("|") + (options.length > 30 ? "|…" : "");
    throw new Refusal("invalid", `has no option ${stringify(text)}, only ${offered}`, true);
  });
  arm();
  for (const option of options) option.selected = chosen.includes(option);
  announceChange(field);
  return valueOf(field);
}

function passwords() {
  const fields = all(document, "input").filter((field) => field.value && isPassword(field));
  return fields.map((field) => [placeOf(field), field.value]);
}

function focusedElement() {
  let element = document.activeElement;
  while (element && shadowOf(element)?.activeElement) element = shadowOf(element).activeElement;
  return element;
}

// Nothing, if the focus is in another frame.
function focused() {
  const element = document.hasFocus() && focusedElement();
  if (!element || element === document.body || element.contentWindow) return null;
  return { place: placeOf(element), description: describe(element) };
}
