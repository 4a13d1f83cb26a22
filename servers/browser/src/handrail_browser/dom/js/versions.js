// Tells cheaply whether a document may have changed, so that a long one need not be read again.

import { changeCount } from "./activity.js";
import { stringify } from "./builtins.js";
import { fieldValues } from "./elements.js";
import { documentId } from "./ids.js";
import { allAnimations } from "./visibility.js";

/**
 * Return a text that differs after any input or mutation, and after what changes a page without
 * one: a field's value, an animation, an added style rule, or the page's size.
 */
export function version() {
  const { scrollWidth, scrollHeight } = document.documentElement ?? {};
  const state = [
    changeCount(),
    [scrollWidth, scrollHeight, location.href],
    fieldValues(document),
    [...document.styleSheets, ...document.adoptedStyleSheets].map(countRules),
    allAnimations().map((animation) => animation.playState),
  ];
  return `${documentId()} ${hashOf(stringify(state))}`;
}

/** @param {CSSStyleSheet} sheet */
function countRules(sheet) {
  try {
    return sheet.disabled ? 0 : sheet.cssRules.length;
  } catch {
    return 0; // No script can read or change a sheet of another origin.
  }
}

/** @param {string} text */
function hashOf(text) {
  let hash = 0;
  for (let index = 0; index < text.length; index += 1) {
    hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  }
  return hash;
}
