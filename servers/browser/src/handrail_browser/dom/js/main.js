// The entry module. It publishes the one object through which the server calls into the page.

import { resumeTracking, waitUntilQuiet } from "./activity.js";
import { stringify } from "./builtins.js";
import { nextStepToDate, startPickingDate } from "./calendars.js";
import { capture } from "./capture.js";
import { describeFocus, looksBusy, metadata, passwords, scrollAndSize } from "./document.js";
import { findDrawnOption, scrollToOption, startChoosing } from "./dropdowns.js";
import { paste } from "./editors.js";
import { describe } from "./elements.js";
import {
  fieldState,
  focusField,
  leaveField,
  moveSliderNear,
  prepareTyping,
  releaseSlider,
  selectOptions,
} from "./forms.js";
import { fetchOwnFile, pieceOfOwnFile } from "./files.js";
import { addressOf, elementAtAddress } from "./ids.js";
import { drop, findMousePoint, pointOutsideFrame, targetMovedAway } from "./mouse.js";
import {
  addressAtPoint,
  offsetsInPixels,
  pointInElement,
  pointInViewport,
  scrollPage,
  scrollPosition,
} from "./points.js";
import { controlsNamed } from "./naming.js";
import { Refusal } from "./refusal.js";
import { runScript } from "./scripts.js";
import { boxesOf, isRendered } from "./tree.js";
import { version } from "./versions.js";
import { isVisible } from "./visibility.js";

const MAX_DESCRIBED_MATCHES = 5;

/**
 * What the server can run. Each action gets an element or null, and one argument.
 * @type {Record<string, (element: any, argument: any) => unknown>}
 */
const ACTIONS = {
  addressAtPoint,
  capture,
  describeFocus,
  drop,
  fetchOwnFile,
  fieldState,
  findDrawnOption,
  findMousePoint,
  focusField,
  leaveField,
  looksBusy,
  metadata,
  moveSliderNear,
  nextStepToDate,
  offsetsInPixels,
  passwords,
  paste,
  pieceOfOwnFile,
  pointInElement,
  pointInViewport,
  pointOutsideFrame,
  prepareTyping,
  releaseSlider,
  resumeTracking,
  scrollAndSize,
  scrollPage,
  scrollPosition,
  scrollToOption,
  selectOptions,
  startChoosing,
  startPickingDate,
  targetMovedAway,
  version,
  findByWords: (_, words) => api.describeMatches(controlsNamed(words)),
  // This only shows that the frame answers, and that the element is still there.
  ping: () => {},
  waitUntilQuiet: (_, limitMs) => waitUntilQuiet(limitMs),
  yieldToPage: () => new Promise((resolve) => setTimeout(resolve, 1)),
};

/**
 * A replacer for `stringify` that ignores the `toJSON` which old libraries give to all arrays.
 * @this {Record<string, unknown>}
 * @param {string} key
 * @param {unknown} converted
 */
function keepArrays(key, converted) {
  return Array.isArray(this[key]) ? this[key] : converted;
}

/**
 * Return a value as JSON. A lone surrogate becomes U+FFFD, because UTF-8 cannot hold it.
 * @param {unknown} value
 */
function toJson(value) {
  const json = stringify(value, "toJSON" in Array.prototype ? keepArrays : undefined);
  // Other escapes are matched too, so that an escaped backslash is never read as a start.
  return json.replace(/\\(?:(ud[89a-f][0-9a-f]{2})|.)/g, (escape, surrogate) =>
    surrogate ? "\ufffd" : escape,
  );
}

const api = {
  /**
   * Run an action, and return JSON that holds either its `value` or its `refusal`.
   * @param {string} name
   * @param {Address | null} address
   * @param {unknown} argument
   */
  async run(name, address, argument) {
    try {
      const element = address ? elementAtAddress(address) : null;
      return toJson({ value: await ACTIONS[name](element, argument) });
    } catch (error) {
      if (error instanceof Refusal) return toJson({ refusal: error });
      throw error;
    }
  },

  elementAtAddress,
  addressOf,
  runScript,

  /** @param {Element[]} elements */
  countVisible(elements) {
    return elements.filter(isVisible).length;
  },

  /**
   * Describe what a selector matched: the elements that are drawn or, if none is, all of them.
   * @param {Element[]} elements
   */
  describeMatches(elements) {
    const drawn = elements.filter((element) => isRendered(element) && boxesOf(element).length);
    const matches = drawn.length ? drawn : elements;
    return matches.map((element, index) => ({
      address: addressOf(element),
      description: index < MAX_DESCRIBED_MATCHES ? describe(element) : "",
    }));
  },
};

Object.defineProperty(globalThis, Symbol.for("handrail"), { value: Object.freeze(api) });
