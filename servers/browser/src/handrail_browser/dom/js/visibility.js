// Finds what is laid out but cannot be seen, such as a menu that is faded out, folded shut or
// slid aside. In doubt an element counts as visible. So does whatever scrolling or a screen
// reader would bring out.

import { intercept } from "./builtins.js";
import { boxesOf, childrenOf, isElement, isRendered, isText, parentOf, rootOf } from "./tree.js";

/** @type {Band} */
const EVERYWHERE = { left: -Infinity, right: Infinity };
/** @type {Band} */
const NOWHERE = { left: Infinity, right: -Infinity };
const DISPLAY_WITHOUT_OWN_BOX = /^(inline$|contents|table-|ruby)/;
const SCREEN_READER_MAX_X = -5000;
const MAX_SHORT_ANIMATION_MS = 500;
// Animating one of these properties can show or hide an element.
const VISIBILITY_PROPERTIES = new Set([
  "opacity",
  "visibility",
  "display",
  "transform",
  "translate",
  "scale",
  "width",
  "height",
  "maxWidth",
  "maxHeight",
  "gridTemplateRows",
  "left",
  "right",
  "top",
  "bottom",
  "marginLeft",
  "marginRight",
]);

/** @type {Set<ShadowRoot>} The shadow roots in which an animation may be running. */
const animatedRoots = new Set();

intercept(Element.prototype, "animate", (original, element, args) => {
  if (rootOf(element).host) animatedRoots.add(rootOf(element));
  return Reflect.apply(original, element, args);
});

intercept(Element.prototype, "attachShadow", (original, host, args) => {
  const root = Reflect.apply(original, host, args);
  for (const type of ["transitionrun", "animationstart"]) {
    root.addEventListener(type, () => animatedRoots.add(root), true);
  }
  return root;
});

/** Return the page's animations. The document's own list leaves out those in shadow roots. */
export function allAnimations() {
  const animations = document.getAnimations();
  for (const root of animatedRoots) {
    const inRoot = root.getAnimations();
    if (!inRoot.length) animatedRoots.delete(root);
    animations.push(...inRoot);
  }
  return animations;
}

/** Works out the visibility of elements, as the page is at one moment. */
export class VisibilityChecker {
  animatedElements = new Set(
    allAnimations()
      .filter(changesVisibility)
      .map((animation) => effectOf(animation).target),
  );

  /**
   * Return an element's visibility by checking its ancestors. With no element, return the page's.
   * @param {Element | undefined} element
   * @returns {Visibility}
   */
  of(element) {
    if (element) {
      const style = getComputedStyle(element);
      return this.ofChild(this.of(parentOf(element)), element, style, style.display);
    }
    const { direction } = getComputedStyle(document.body ?? document.documentElement);
    const band = direction === "rtl" ? EVERYWHERE : { left: -scrollX, right: Infinity };
    return { hidden: false, flowBand: band, absoluteBand: band };
  }

  /**
   * Return an element's visibility, given its parent's. If the element has no effect on it, the
   * result is the parent's own object.
   * @param {Visibility} parent
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @param {string} display The value of `style.display`, which is slow to read again.
   * @returns {Visibility}
   */
  ofChild(parent, element, style, display) {
    if (parent.transparent) return parent;
    if (!parent.hidden && this.animatedElements.has(element)) return visibleEverywhere();
    if (style.opacity === "0" && !mayFadeInOnScroll(element, style)) {
      return { hidden: true, transparent: true, flowBand: NOWHERE, absoluteBand: NOWHERE };
    }
    if (DISPLAY_WITHOUT_OWN_BOX.test(display) || /^(html|body)$/.test(element.localName)) {
      return parent;
    }
    return visibilityOfBox(parent, element, style);
  }
}

/**
 * Return whether a user can see an element, now or after scrolling.
 * @param {Element} element
 */
export function isVisible(element) {
  return isRendered(element) && !new VisibilityChecker().of(element).hidden;
}

/**
 * Return whether an element is visible, and has room enough to be clicked.
 * @param {Element} element
 */
export function isShown(element) {
  return boxesOf(element).some((box) => box.width > 1) && isVisible(element);
}

/** @returns {Visibility} */
function visibleEverywhere() {
  return { hidden: false, flowBand: EVERYWHERE, absoluteBand: EVERYWHERE };
}

/**
 * Return the visibility of an element that has a box of its own.
 * @param {Visibility} parent
 * @param {PageElement} element
 * @param {CSSStyleDeclaration} style
 * @returns {Visibility}
 */
function visibilityOfBox(parent, element, style) {
  const box = element.getBoundingClientRect();
  const { position, overflowX } = style;
  if (position === "absolute" && isForScreenReaders(box)) return visibleEverywhere();

  const isFixedToViewport = position === "fixed" && !element.offsetParent;
  let band = parent.flowBand;
  if (isFixedToViewport) band = { left: 0, right: innerWidth };
  else if (position === "absolute" || position === "fixed") band = parent.absoluteBand;

  const clips = overflowX !== "visible";
  const isScaledToNothing = Boolean(
    (!box.width && element.offsetWidth) || (!box.height && element.offsetHeight),
  );
  const isOffScreen =
    isFixedToViewport && box.height > 0 && (box.bottom <= 0 || box.top >= innerHeight);
  const isSlidAside = box.left >= band.right || Math.max(box.right, box.left + 1) <= band.left;
  const isFolded = clips && hasNoRoomInside(element, style);
  const hidden = isScaledToNothing || isOffScreen || isSlidAside || isFolded;

  let flowBand = isOffScreen ? NOWHERE : band;
  if (clips) flowBand = hidden ? NOWHERE : clipBand(band, box, overflowX);
  return { hidden, flowBand, absoluteBand: position === "static" ? parent.absoluteBand : flowBand };
}

/**
 * By convention, text for screen readers is put in one pixel, or about 9,999 px to the left.
 * @param {DOMRect} box
 */
function isForScreenReaders(box) {
  return (box.width === 1 && box.height === 1) || box.right + scrollX < SCREEN_READER_MAX_X;
}

/**
 * Transparent text below the viewport often fades in when the user scrolls to it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function mayFadeInOnScroll(element, { position }) {
  return /static|relative/.test(position) && element.getBoundingClientRect().top >= innerHeight;
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function hasNoRoomInside(element, { overflowY }) {
  return !element.clientWidth || (!element.clientHeight && overflowY !== "visible");
}

/**
 * Return the part of a band that a box lets its children show in. Scrolling reaches everything.
 * @param {Band} band
 * @param {DOMRect} box
 * @param {string} overflow
 */
function clipBand(band, box, overflow) {
  if (overflow === "auto" || overflow === "scroll") return EVERYWHERE;
  return { left: Math.max(band.left, box.left), right: Math.min(band.right, box.right) };
}

/** @param {Animation} animation */
export function effectOf(animation) {
  return /** @type {KeyframeEffect & {target: Element}} */ (animation.effect);
}

/**
 * Return whether an animation is running, and may show, hide or move its element.
 * @param {Animation} animation
 */
function changesVisibility(animation) {
  const effect = effectOf(animation);
  if (animation.playState !== "running" || !effect?.target) return false;
  const properties = effect.getKeyframes().flatMap((keyframe) => Object.keys(keyframe));
  return properties.some((property) => VISIBILITY_PROPERTIES.has(property));
}

/**
 * Return whether an animation is about to finish showing, hiding or moving some text.
 * @param {Animation} animation
 */
export function isShortTextAnimation(animation) {
  const effect = effectOf(animation);
  const remainingMs = Number(effect?.getComputedTiming().endTime) - Number(animation.currentTime);
  const endsSoon = remainingMs <= MAX_SHORT_ANIMATION_MS;
  return endsSoon && changesVisibility(animation) && holdsText(effect.target);
}

/**
 * Return whether any text is rendered in a node, also through a slot.
 * @param {Node} node
 * @returns {boolean}
 */
function holdsText(node) {
  if (isText(node)) return node.data.trim() !== "";
  return isElement(node) && childrenOf(node).some(holdsText);
}
