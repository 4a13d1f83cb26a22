// Saves the built-in functions that a page may replace, and wraps some to learn what the DOM
// cannot tell later: which elements listen for the mouse, and which hide a shadow root or a role.
// This runs before the page's own scripts. See also SAVED_GLOBALS in dom/bundle.py.

export const stringify = JSON.stringify;
export const now = performance.now.bind(performance);

export const MOUSE_EVENTS = new Set([
  "click",
  "dblclick",
  "contextmenu",
  "mousedown",
  "mouseup",
  "pointerdown",
  "pointerup",
  "mouseenter",
  "drop",
]);

/** @type {WeakMap<object, Set<string>>} The mouse events that each target listens for. */
export const mouseListeners = new WeakMap();
/** @type {WeakMap<Element, any>} The ElementInternals of each custom element. */
export const elementInternals = new WeakMap();
/** @type {WeakMap<Node, ShadowRoot>} */
const shadowRoots = new WeakMap();
let listenerCount = 0;

/** @type {Record<number, Function>} */
const QUERY_BY_NODE_TYPE = {
  [Node.ELEMENT_NODE]: Element.prototype.querySelectorAll,
  [Node.DOCUMENT_NODE]: Document.prototype.querySelectorAll,
  [Node.DOCUMENT_FRAGMENT_NODE]: DocumentFragment.prototype.querySelectorAll,
};

/**
 * Return the elements under `root` that match a selector.
 * @param {Node} root
 * @param {string} selector
 * @returns {PageElement[]}
 */
export function queryAll(root, selector) {
  return [...QUERY_BY_NODE_TYPE[root.nodeType].call(root, selector)];
}

/**
 * Return an element's shadow root, even a closed one.
 * @param {Element} element
 */
export function shadowRootOf(element) {
  return element.shadowRoot ?? shadowRoots.get(element);
}

/** Return how many listeners for the mouse have been added to elements so far. */
export function mouseListenerCount() {
  return listenerCount;
}

/**
 * Send each call of `owner[name]` to `handler`. The method still looks native to the page.
 * @param {any} owner
 * @param {string} name
 * @param {(original: Function, self: any, args: any[]) => any} handler
 */
export function intercept(owner, name, handler) {
  owner[name] = new Proxy(owner[name], { apply: handler });
}

intercept(EventTarget.prototype, "addEventListener", (original, target, args) => {
  const [type] = args;
  if (target && MOUSE_EVENTS.has(type)) {
    const types = mouseListeners.get(target) ?? new Set();
    mouseListeners.set(target, types.add(type));
    if (target instanceof Element) listenerCount += 1;
  }
  return Reflect.apply(original, target, args);
});

intercept(Element.prototype, "attachShadow", (original, host, args) => {
  const root = Reflect.apply(original, host, args);
  shadowRoots.set(host, root);
  return root;
});

intercept(HTMLElement.prototype, "attachInternals", (original, element, args) => {
  const internals = Reflect.apply(original, element, args);
  elementInternals.set(element, internals);
  return internals;
});
