// Works out the values of CSS counters, with which pages number headings, clauses and steps.
// The browser draws these numbers, but tells no script what they are.

import { childrenOf, isElement } from "./tree.js";

const NAME_AND_NUMBER = /(\S+) (-?\d+)/g;

/**
 * One counter. It ends with its `scope`, which is the parent of the element that created it.
 * @typedef {{name: string, value: number, scope: Element | null}} Counter
 */

/** The counters of a document, as it is at one moment. It is read at the first question. */
export class Counters {
  /** @type {Counter[]} The counters that are in scope, from the outermost. */
  open = [];
  /** @type {Map<Element, Record<string, Counter[]>> | undefined} */
  byElement;

  /**
   * Return the values of the counters with a name at a pseudo-element, from the outermost.
   * @param {Element} element
   * @param {"::before" | "::after"} pseudoElement
   * @param {string} name
   */
  valuesAt(element, pseudoElement, name) {
    if (!this.byElement) {
      this.byElement = new Map();
      this.visit(document.documentElement, null);
    }
    const counters = this.byElement.get(element)?.[pseudoElement] ?? [];
    const values = counters.filter((it) => it.name === name).map((it) => it.value);
    return values.length ? values : [0];
  }

  /**
   * @param {Element} element
   * @param {Element | null} parent
   */
  visit(element, parent) {
    const style = getComputedStyle(element);
    if (style.display === "none") return;
    this.applyListRules(element, style, parent);
    this.applyStyle(style, parent);
    const openBefore = this.open.length;
    this.visitPseudoElement(element, "::before");
    for (const child of childrenOf(element).filter(isElement)) this.visit(child, element);
    this.visitPseudoElement(element, "::after");
    this.open.length = openBefore;
  }

  /**
   * @param {Element} element
   * @param {"::before" | "::after"} pseudoElement
   */
  visitPseudoElement(element, pseudoElement) {
    const style = getComputedStyle(element, pseudoElement);
    if (style.content === "none" || style.display === "none") return;
    this.applyStyle(style, element);
    if (!style.content.includes("counter")) return;
    const copies = this.open.map((counter) => ({ ...counter }));
    this.byElement?.set(element, { ...this.byElement.get(element), [pseudoElement]: copies });
  }

  /**
   * Keep the counter `list-item`, which every list has without a style rule.
   * @param {PageElement} element
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} scope
   */
  applyListRules(element, style, scope) {
    if (/^(ol|ul|menu)$/.test(element.localName)) {
      this.create("list-item", Number(element.getAttribute("start") ?? 1) - 1, scope);
    } else if (style.display === "list-item" && !style.counterIncrement.includes("list-item")) {
      const counter = this.innermost("list-item", scope);
      counter.value = element.hasAttribute("value") ? element.value : counter.value + 1;
    }
  }

  /**
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} scope
   */
  applyStyle({ counterReset, counterIncrement, counterSet }, scope) {
    for (const [, name, number] of counterReset.matchAll(NAME_AND_NUMBER)) {
      this.create(name, Number(number), scope);
    }
    for (const [, name, number] of counterIncrement.matchAll(NAME_AND_NUMBER)) {
      this.innermost(name, scope).value += Number(number);
    }
    for (const [, name, number] of counterSet.matchAll(NAME_AND_NUMBER)) {
      this.innermost(name, scope).value = Number(number);
    }
  }

  /**
   * Start a counter. It replaces one that an earlier sibling started.
   * @param {string} name
   * @param {number} value
   * @param {Element | null} scope
   */
  create(name, value, scope) {
    this.open = this.open.filter((other) => other.name !== name || other.scope !== scope);
    const counter = { name, value, scope };
    this.open.push(counter);
    return counter;
  }

  /**
   * @param {string} name
   * @param {Element | null} scope
   */
  innermost(name, scope) {
    return this.open.findLast((counter) => counter.name === name) ?? this.create(name, 0, scope);
  }
}
