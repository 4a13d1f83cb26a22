// Finds the way to a day in the calendar of a date picker whose field cannot be typed into.

import { ariaName } from "./elements.js";
import { addressOf } from "./ids.js";
import { ignoreTextAround } from "./transient.js";
import { attribute, descendantsOf, isRendered, parentOf } from "./tree.js";
import { isShown } from "./visibility.js";

const MIN_DAYS = 28;
const MONTHS_IN_YEAR = 12;

/** @type {Set<Element>} Numbers that were shown before the calendar opened are not its days. */
let shownBefore = new Set();

/**
 * Begin to look for a calendar.
 * @param {Element} field
 */
export function startPickingDate(field) {
  const isOpen = attribute(field, "aria-expanded") === "true";
  shownBefore = new Set(isOpen ? [] : dayNumbers(document.documentElement));
}

/**
 * Return what to click next: the day if its month is shown, or else the button that turns towards
 * it. Return null if no calendar is understood. `_Step` in actions/calendars.py has the result.
 * @param {Element} _
 * @param {[year: number, month: number, day: number]} date
 */
export function nextStepToDate(_, [year, month, day]) {
  const numbers = dayNumbers(document.documentElement).filter((it) => !shownBefore.has(it));
  // The days of the month before may come first.
  const days = numbers.slice(numbers.findIndex((number) => Number(number.textContent) === 1));
  if (days.length < MIN_DAYS) return null;
  for (let box = parentOf(days[0]); box && box !== document.body; box = parentOf(box)) {
    const shown = monthShownIn(box);
    if (shown === undefined) continue;
    const monthsAway = year * MONTHS_IN_YEAR + month - 1 - shown;
    const target = monthsAway
      ? turningButton(box, monthsAway > 0 ? /next/i : /prev/i)
      : days[day - 1];
    if (!target || (!monthsAway && Number(target.textContent) !== day)) continue;
    ignoreTextAround([box]);
    return { address: addressOf(target), months_away: monthsAway };
  }
  return null;
}

/** @param {Element} root */
function dayNumbers(root) {
  return descendantsOf(root).filter(
    (it) => !it.childElementCount && /^\s*[0-3]?\d\s*$/.test(it.textContent) && isShown(it),
  );
}

/**
 * Return the first month that a box names with a year, counted from the year 0.
 * @param {Element} box
 */
function monthShownIn(box) {
  const text = shownWords(box).toLowerCase();
  const year = text.match(/\b\d{4}\b/)?.[0];
  const language = document.documentElement.lang.match(/^[a-z]{2,3}\b/)?.[0] ?? "en";
  const words = text.split(/[^\p{L}]+/u);
  for (const style of /** @type {const} */ (["long", "short"])) {
    for (const locale of [language, "en"]) {
      const names = monthNames(locale, style);
      const name = words.find((word) => names.includes(word));
      if (year && name) return Number(year) * MONTHS_IN_YEAR + names.indexOf(name);
    }
  }
  return undefined;
}

/**
 * Return the words in a box. The month may be in a `<select>`, and the year in an input.
 * @param {Element} box
 */
function shownWords(box) {
  const shown = descendantsOf(box).filter(isRendered);
  const pieces = shown.map((element) => {
    if (element.selectedOptions) return element.selectedOptions[0]?.label;
    if (element.localName === "input") return element.value;
    const texts = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
    return element.localName === "option" ? "" : texts.map((node) => node.textContent).join("");
  });
  return pieces.join(" ");
}

/**
 * @param {string} locale
 * @param {"long" | "short"} month
 */
function monthNames(locale, month) {
  const format = new Intl.DateTimeFormat(locale, { month });
  return Array.from({ length: MONTHS_IN_YEAR }, (_, index) =>
    format.format(new Date(2000, index)).toLowerCase().replace(".", ""),
  );
}

/**
 * Return the button that turns a calendar by one month.
 * @param {Element} box
 * @param {RegExp} direction
 */
function turningButton(box, direction) {
  return descendantsOf(box).find((element) => {
    const words = [ariaName(element), attribute(element, "title"), attribute(element, "class")];
    const isDay = /\d/.test(element.textContent);
    const turnsFurther = /year|decade|super|double/i.test(words.join(" "));
    return direction.test(words.join(" ")) && !isDay && !turnsFurther && isShown(element);
  });
}
