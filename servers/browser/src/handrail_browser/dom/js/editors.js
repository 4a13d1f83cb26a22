// Code editors and terminals. They draw their text themselves, and take their keys in a field that
// cannot be seen and that holds at most a scrap of that text.

import { parentOf } from "./tree.js";

const MAX_UNSEEN_PIXELS = 3;
const MIN_EDITOR_PIXELS = 30;

/**
 * Return whether an element only takes the keys for an editor or a terminal.
 * @param {PageElement} element
 */
export function takesKeysForEditor(element) {
  if (element.editContext) return true;
  if (element.localName !== "textarea") return false;
  const style = getComputedStyle(element);
  if (style.position !== "absolute" && style.position !== "fixed") return false;
  const { width, height } = element.getBoundingClientRect();
  if (!width && !height && !element.checkVisibility()) return false;
  const isTiny = Math.min(width, height) <= MAX_UNSEEN_PIXELS;
  const isClipped =
    getComputedStyle(parentOf(element) ?? element).overflowY === "hidden" &&
    parentOf(element)?.clientHeight === 0;
  return isTiny || isClipped || style.opacity === "0" || Number(style.zIndex) < 0;
}

/**
 * Return the box in which an editor draws the text of its hidden field.
 * @param {PageElement} field
 * @returns {PageElement}
 */
export function editorAround(field) {
  let box = parentOf(field);
  while (box && Math.min(box.clientWidth, box.clientHeight * 2) < MIN_EDITOR_PIXELS) {
    box = parentOf(box);
  }
  return box ?? field;
}

/**
 * Paste text, and return whether the editor took it. Typed text would be indented a second time,
 * and would get a second closing bracket. The system's clipboard is not touched.
 * @param {Element} field
 * @param {string} text
 */
export function paste(field, text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const init = { clipboardData, bubbles: true, cancelable: true, composed: true };
  return !field.dispatchEvent(new ClipboardEvent("paste", init));
}
