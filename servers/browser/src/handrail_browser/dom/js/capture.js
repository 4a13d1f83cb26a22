// Reads the rendered document into the outline that dom/outline.py describes.

import { stopTracking } from "./activity.js";
import { findBlock, fingerprintOf, isLongList, rememberBlock } from "./blocks.js";
import { queryAll, shadowRootOf } from "./builtins.js";
import { clickEvidence, findHoverElements, isDraggable, isMachinery } from "./clickable.js";
import { Counters } from "./counters.js";
import { httpStatus, passwords } from "./document.js";
import {
  ariaName,
  controlRole,
  fieldBehind,
  inputRole,
  isField,
  isHiddenTwin,
  isPassword,
  mapAreasOf,
  shownValue,
  statesOf,
} from "./elements.js";
import { hintFor, hintForCell, hintForCount } from "./hints.js";
import { addressOf, documentId, idOf } from "./ids.js";
import { takeLooks } from "./looks.js";
import {
  KINDS_BY_ROLE,
  KINDS_BY_TAG,
  RICH_KINDS_BY_TAG,
  hasOwnWords,
  hasWords,
  joinTexts,
  markHidden,
} from "./outline.js";
import {
  declaredShare,
  placedChildren,
  scrollerOfPlacedRows,
  scrollsOverEmptyRoom,
} from "./partial.js";
import {
  GAP,
  LINE_BREAK,
  ListNumbering,
  applyWhiteSpace,
  generatedText,
  isAtLineStart,
  optionsOf,
  separatorFor,
} from "./text.js";
import { takeTransientTexts } from "./transient.js";
import {
  attribute,
  childrenOf,
  collapseSpaces,
  isElement,
  isRendered,
  isText,
  parentOf,
  rootOf,
} from "./tree.js";
import { version } from "./versions.js";
import { VisibilityChecker } from "./visibility.js";

const UNRENDERED_TAGS = new Set([
  "script",
  "style",
  "noscript",
  "template",
  "head",
  "title",
  "desc",
  "defs",
  "area",
]);
const FALLBACK_NAME_ATTRIBUTES = [
  "alt",
  "title",
  "placeholder",
  "aria-placeholder",
  "data-placeholder",
];
const MAX_DEPTH = 60; // Deeper structure is flattened, because JSON parsers limit nesting.
const DEFAULT_HEADING_LEVEL = 2;

/**
 * `rich` adds URLs, emphasis and images without text. `boxes` adds each control's position.
 * With `knownBlocks`, long lists become blocks, and those with these ids are not sent again.
 * @typedef {{rich: boolean, boxes: boolean, knownBlocks: number[] | null}} CaptureOptions
 */

/**
 * Return the outline of one element or, with no element, of the whole document.
 * @param {Element | null} root
 * @param {CaptureOptions} options
 */
export function capture(root, options) {
  const timerSeconds = stopTracking();
  const builder = new OutlineBuilder(options);
  const start = root ?? document.documentElement;
  const children = start ? builder.build(start) : [];
  return {
    id: documentId(),
    version: version(),
    title: document.title,
    status: httpStatus(),
    media_type: document.contentType,
    children,
    transient_texts: root ? [] : takeTransientTexts(builder.visibleTexts),
    looks: takeLooks(),
    timer_seconds: timerSeconds,
    // The builder finds the fields in shadow roots, and `passwords` finds the hidden ones.
    passwords: [...builder.passwords, ...passwords()],
  };
}

/** Return the outline of the document. Unlike `capture`, this leaves an action's records alone. */
export function wholeOutline() {
  const builder = new OutlineBuilder({ rich: false, boxes: false, knownBlocks: null });
  return document.documentElement ? builder.build(document.documentElement) : [];
}

/** Walks the DOM once. Each `add...` method appends nodes to the list `out`. */
class OutlineBuilder {
  controlCount = 0;
  visibleBoxCount = 0;
  /** How many things were met that a block cannot hold, since no fingerprint covers them. */
  volatileCount = 0;
  /** How many lists were judged by their placed rows or noted as partial. */
  judgedListCount = 0;
  /** Where the rows of the last partial list start. An editor's gutter and its lines are one. */
  lastPartialTop = NaN;
  /** @type {string[]} */
  visibleTexts = [];
  /** @type {[Address, string][]} */
  passwords = [];
  /** @type {Map<Node, Map<Element, Element[]>>} For each root, the labels of each field. */
  labelsByRoot = new Map();
  checker = new VisibilityChecker();
  numbering = new ListNumbering();
  counters = new Counters();
  hover = findHoverElements();

  /** @param {CaptureOptions} options */
  constructor({ rich, boxes, knownBlocks }) {
    this.knownBlocks = knownBlocks;
    this.rich = rich;
    this.boxes = boxes;
  }

  /**
   * Return the nodes for an element and everything in it.
   * @param {Element} start
   */
  build(start) {
    /** @type {OutlineChild[]} */
    const nodes = [];
    const visibility = this.checker.of(parentOf(start));
    this.addElement(start, nodes, { depth: 0, visibility });
    if (visibility.hidden && !this.visibleBoxCount) markHidden(nodes, 0);
    return joinTexts(nodes);
  }

  /**
   * Add an element, with the separators around it and a mark if it cannot be seen.
   * @param {PageElement} element
   * @param {OutlineChild[]} out
   * @param {Inherited} parent
   */
  addElement(element, out, parent) {
    const tag = element.localName;
    if (UNRENDERED_TAGS.has(tag)) return;
    if (shadowRootOf(element) || element.contentWindow) this.volatileCount += 1;
    if (isPassword(element) && element.value) {
      this.volatileCount += 1;
      this.passwords.push([addressOf(element), element.value]);
    }
    const style = getComputedStyle(element);
    const { display } = style;
    if (display === "none" || isHiddenTwin(element)) return;
    if (tag === "br") {
      out.push(LINE_BREAK);
      return;
    }

    const separator = separatorFor(display, style);
    let kind = parent.depth < MAX_DEPTH ? this.structureKind(element, style, parent) : "";
    if (kind === "item" && separator !== LINE_BREAK) kind = ""; // A row of links has no bullets.
    const { cursor } = style;
    /** @type {Inherited} */
    const own = {
      depth: kind ? parent.depth + 1 : parent.depth,
      struck: parent.struck || kind === "struck",
      inControl: parent.inControl,
      inRealControl: parent.inRealControl,
      inPartial: parent.inPartial,
      inBlock: parent.inBlock,
      unspoken: parent.unspoken || element.getAttribute("aria-hidden") === "true",
      cursor,
      skipText: tag === "label" ? this.becomesFieldName(element) : parent.skipText,
      visible: style.visibility === "visible",
      hasPointer: cursor === "pointer" || this.hover.pointers.has(element),
      whiteSpace: style.whiteSpaceCollapse,
      visibility: this.checker.ofChild(parent.visibility, element, style, display),
    };

    if (separator) out.push(separator);
    const start = out.length;
    const visibleBoxesBefore = this.visibleBoxCount;
    if (kind) {
      const node = this.structureNode(kind, element);
      /** @type {OutlineChild[]} */
      const children = [];
      this.addContent(element, style, children, parent, own);
      if (kind === "cell" && own.visible && !hasWords(children)) {
        const hint = hintForCell(element);
        if (hint) children.push({ kind: "hint", name: hint });
      }
      node.children = joinTexts(children);
      out.push(node);
    } else {
      this.addContent(element, style, out, parent, own);
    }
    if (own.visibility !== parent.visibility) {
      // A hidden box may have visible children, as the track of a carousel has.
      if (!own.visibility.hidden) this.visibleBoxCount += 1;
      else if (this.visibleBoxCount === visibleBoxesBefore) markHidden(out, start, own.unspoken);
    }
    if (separator) out.push(separator);
  }

  /**
   * Return the kind of node that an element becomes, such as "list", or "" for a plain wrapper.
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @param {Inherited} parent
   * @returns {string}
   */
  structureKind(element, style, parent) {
    const tag = element.localName;
    const kind = KINDS_BY_ROLE.get(element.getAttribute("role")) ?? KINDS_BY_TAG.get(tag);
    if (kind) return kind;
    if (!parent.struck && style.textDecorationLine === "line-through") return "struck";
    return this.rich ? (RICH_KINDS_BY_TAG.get(tag) ?? "") : "";
  }

  /**
   * Return a node of this kind, with no children yet.
   * @param {string} kind
   * @param {PageElement} element
   */
  structureNode(kind, element) {
    /** @type {OutlineNode} */
    const node = { kind };
    if (kind === "heading") {
      const digitInTag = element.localName.charAt(1);
      const level = parseInt(attribute(element, "aria-level") || digitInTag);
      node.level = level || DEFAULT_HEADING_LEVEL;
    } else if (kind === "cell") {
      const rows = element.rowSpan || 1;
      const columns = element.colSpan || 1;
      if (rows > 1 || columns > 1) node.span = [rows, columns];
    } else if (kind === "item") {
      node.name = this.numbering.markerOf(element);
    } else if (kind === "dialog") {
      node.name = attribute(element, "aria-label");
    }
    return node;
  }

  /**
   * Add an element as a frame, as a control, or as nothing but its children.
   * @param {PageElement} element
   * @param {CSSStyleDeclaration} style
   * @param {OutlineChild[]} out
   * @param {Inherited} parent
   * @param {Inherited} own
   */
  addContent(element, style, out, parent, own) {
    const tag = element.localName;
    if (/^(iframe|frame|embed)$/.test(tag) || (tag === "object" && element.contentWindow)) {
      const name = ariaName(element) || attribute(element, "title");
      const url = tag === "embed" || tag === "object" ? (element.src ?? element.data) : "";
      if (own.visible) out.push({ kind: "frame", id: idOf(element), name, url });
      return;
    }
    const field = fieldBehind(element);
    const role = own.visible ? controlRole(field) : "";
    const opensOnHover = this.hover.openers.has(element);
    const evidence = own.visible && !role ? clickEvidence(element, parent, own, opensOnHover) : "";
    if (!role && !evidence) {
      this.addChildren(element, style, out, own);
      return;
    }
    if (role === "listbox" && !isField(element)) {
      // Its options follow it instead of being inside it, so that a choice changes one line.
      this.controlCount += 1;
      out.push(this.controlNode(element, element, role, []), LINE_BREAK);
      this.addChildren(element, style, out, own);
      return;
    }

    /** @type {OutlineChild[]} */
    const children = [];
    const controlsBefore = this.controlCount;
    if (!isField(element)) {
      const inRealControl = own.inRealControl || Boolean(role);
      const inside = {
        ...own,
        skipText: false,
        inControl: true,
        inRealControl,
        depth: own.depth + 1,
      };
      this.addChildren(element, style, children, inside);
    }
    const innerControls = this.controlCount - controlsBefore;
    if (!role) {
      const isNoControl =
        parent.depth > MAX_DEPTH ||
        isWrapper(element, evidence, children, innerControls) ||
        (!hasWords(children) && isMachinery(element, evidence, own));
      if (isNoControl) {
        for (const child of children) out.push(child);
        return;
      }
    }
    this.controlCount += 1;
    const isDragged = isDraggable(element) || evidence === "drag";
    const shownRole = role || (isDragged ? "draggable" : "clickable");
    if (evidence === "drag" && innerControls > 0) {
      // What lies on a map or a board follows it too.
      out.push(this.controlNode(element, field, shownRole, []), LINE_BREAK);
      for (const child of children) out.push(child);
    } else {
      out.push(this.controlNode(element, field, shownRole, children));
    }
  }

  /**
   * Return the node for a control.
   * @param {PageElement} element
   * @param {PageElement} field The element itself, or the hidden field that it is the label of.
   * @param {string} role
   * @param {OutlineChild[]} children
   */
  controlNode(element, field, role, children) {
    /** @type {OutlineNode} */
    const node = {
      kind: "control",
      id: idOf(element),
      role,
      states: statesOf(field),
      name: ariaName(field) || (field === element ? this.labelText(field) : ""),
      value: shownValue(field),
      children: joinTexts(children),
    };
    if (isField(element)) addFieldDetails(node, field);
    if (!node.name && !hasWords(children)) {
      const names = FALLBACK_NAME_ATTRIBUTES.map((name) => attribute(element, name));
      node.name = names.find(Boolean) ?? "";
      if (!node.name) node.hint = hintFor(element);
    }
    // A link in an SVG has its URL in `baseVal`.
    if (this.rich && role === "link") node.url = element.href?.baseVal ?? element.href ?? "";
    if (this.boxes) {
      const { x, y, width, height } = element.getBoundingClientRect();
      node.box = [x, y, width, height].map(Math.round);
    }
    return node;
  }

  /**
   * Return whether a label's words are shown as its field's name, and so need not be repeated.
   * @param {PageElement} label
   */
  becomesFieldName({ control }) {
    if (this.rich || !control || !isField(control)) return false;
    return isRendered(control) && !ariaName(control) && inputRole(control) !== "button";
  }

  /**
   * Return the words of a field's labels. The field's own `labels` property would search the
   * whole document each time, so the labels of each root are indexed once.
   * @param {Element} field
   */
  labelText(field) {
    const root = rootOf(field);
    const labelsInRoot = this.labelsByRoot.get(root) ?? labelsByField(root);
    this.labelsByRoot.set(root, labelsInRoot);
    const labels = labelsInRoot.get(field) ?? [];
    return [...new Set(labels.map((label) => collapseSpaces(textInLabel(label))))].join(" ");
  }

  /**
   * Add what is inside an element: its picture, its generated text and its child nodes.
   * @param {PageElement} element
   * @param {CSSStyleDeclaration} style
   * @param {OutlineChild[]} out
   * @param {Inherited} own
   */
  addChildren(element, style, out, own) {
    const tag = element.localName;
    const showsText = own.visible && !own.skipText;
    if (showsText) this.addNonText(element, out, own);
    if (style.contentVisibility === "hidden" || /^(video|audio|progress|meter)$/.test(tag)) return;
    if (showsText) this.addGeneratedText(element, "::before", out);
    if (element.firstElementChild) this.addListOrParent(element, style, out, own);
    else this.addNodes(element, childrenOf(element), out, own);
    if (showsText) this.addGeneratedText(element, "::after", out);
  }

  /**
   * @param {Element} element
   * @param {"::before" | "::after"} pseudoElement
   * @param {OutlineChild[]} out
   */
  addGeneratedText(element, pseudoElement, out) {
    const text = generatedText(element, pseudoElement, this.counters);
    if (!text) return;
    if (this.counters.byElement) this.volatileCount += 1; // A change elsewhere may renumber it.
    out.push(GAP, text, GAP);
  }

  /**
   * Add the child nodes of an element that may be a long list, with a note if it is partly drawn.
   * @param {PageElement} element
   * @param {CSSStyleDeclaration} style
   * @param {OutlineChild[]} out
   * @param {Inherited} own
   */
  addListOrParent(element, style, out, own) {
    const mayNote = !own.inPartial && !own.visibility.hidden;
    const share = mayNote ? declaredShare(element) : "";
    const inside = share ? { ...own, inPartial: true } : own;
    const placed = placedChildren(element);
    const judgedBefore = this.judgedListCount;
    if (this.knownBlocks && !placed && isLongList(element, own)) {
      this.addBlock(element, out, inside);
    } else {
      this.addNodes(element, placed ?? childrenOf(element), out, inside);
    }
    if (!mayNote) return;

    if (share) {
      this.addPartialNote(element, share, out);
    } else if (placed) {
      this.judgedListCount += 1;
      const scroller = scrollerOfPlacedRows(element, placed);
      const { top } = placed[0].getBoundingClientRect();
      if (scroller && top !== this.lastPartialTop) this.addPartialNote(scroller, "", out);
      if (scroller) this.lastPartialTop = top;
    } else if (this.judgedListCount === judgedBefore && scrollsOverEmptyRoom(element, style)) {
      this.addPartialNote(element, "", out);
    }
  }

  /**
   * @param {Element} list
   * @param {string} share How much of it is drawn, if that is known.
   * @param {OutlineChild[]} out
   */
  addPartialNote(list, share, out) {
    this.judgedListCount += 1;
    this.volatileCount += 1;
    out.push({ kind: "partial", id: idOf(list), name: share });
  }

  /**
   * Add the many children of an element as one block or, if the server has that block, only its id.
   * @param {PageElement} element
   * @param {OutlineChild[]} out
   * @param {Inherited} own
   */
  addBlock(element, out, own) {
    const fingerprint = fingerprintOf(element, own);
    const known = findBlock(element, fingerprint);
    if (known && this.knownBlocks?.includes(known.id)) {
      this.controlCount += known.controlCount;
      this.visibleBoxCount += known.visibleBoxCount;
      this.visibleTexts = this.visibleTexts.concat(known.visibleTexts);
      // The rest of this capture can read the children, but they are not sent.
      const node = { kind: "block", id: known.id, reused: true };
      out.push(Object.defineProperty(node, "children", { value: known.children }));
      return;
    }
    const { controlCount, visibleBoxCount, volatileCount } = this;
    const textCount = this.visibleTexts.length;
    /** @type {OutlineChild[]} */
    const nodes = [];
    this.addNodes(element, childrenOf(element), nodes, { ...own, inBlock: true });
    const children = joinTexts(nodes);
    const block = {
      fingerprint,
      children,
      controlCount: this.controlCount - controlCount,
      visibleBoxCount: this.visibleBoxCount - visibleBoxCount,
      visibleTexts: this.visibleTexts.slice(textCount),
    };
    const isSteady = fingerprint && this.volatileCount === volatileCount && !shadowRootOf(element);
    out.push({ kind: "block", id: isSteady ? rememberBlock(element, block) : 0, children });
  }

  /**
   * @param {PageElement} parent
   * @param {Node[]} nodes
   * @param {OutlineChild[]} out
   * @param {Inherited} own
   */
  addNodes(parent, nodes, out, own) {
    const isClosedDetails = parent.localName === "details" && !parent.open;
    for (const child of nodes) {
      if (isElement(child)) {
        if (!isClosedDetails || child.localName === "summary") this.addElement(child, out, own);
      } else if (isText(child) && own.visible && !isClosedDetails) {
        this.addText(child.data, out, own);
      }
    }
  }

  /**
   * @param {string} text
   * @param {OutlineChild[]} out
   * @param {Inherited} parent
   */
  addText(text, out, { skipText, whiteSpace, visibility }) {
    if (!skipText) out.push(applyWhiteSpace(text, whiteSpace, isAtLineStart(out)));
    if (!visibility.hidden) this.visibleTexts.push(text);
  }

  /**
   * Add what an element shows by other means than text, as an image or a progress bar does.
   * @param {PageElement} element
   * @param {OutlineChild[]} out
   * @param {Inherited} own
   */
  addNonText(element, out, { inControl }) {
    const tag = element.localName;
    const role = element.getAttribute("role");
    const isIcon = !element.firstChild && /^(i|span)$/.test(tag);
    const counted = (isIcon || tag === "svg") && !imageName(element) && hintForCount(element);
    if (counted) {
      out.push(GAP, { kind: "hint", name: counted }, GAP);
    } else if (tag === "img" || tag === "svg" || role === "img" || (isIcon && !inControl)) {
      const name = imageName(element);
      const url = this.rich && tag === "img" ? element.currentSrc || element.src : "";
      if (name || url) out.push({ kind: "image", name, url });
      for (const area of mapAreasOf(element)) out.push(this.controlNode(area, area, "link", []));
    } else if (tag === "progress" || tag === "meter") {
      const isIndeterminate = Number(element.position) < 0;
      out.push(isIndeterminate ? " progress " : ` ${element.value}/${element.max} `);
    } else if (role === "radiogroup") {
      out.push(attribute(element, "aria-label"), GAP);
    } else if (role === "progressbar" && !element.textContent.trim()) {
      out.push(` ${ariaName(element) || "progress"} ${shownValue(element)} `);
    }
  }
}

/**
 * Return whether an element that seems clickable only wraps the real controls.
 * @param {Element} element
 * @param {import("./clickable.js").ClickEvidence} evidence
 * @param {OutlineChild[]} children
 * @param {number} innerControls How many controls are inside it.
 */
function isWrapper(element, evidence, children, innerControls) {
  if (innerControls === 0 || evidence === "drag") return false;
  if (evidence === "guess") return true;
  if (evidence === "attribute" && !shadowRootOf(element)) return false;
  if (/^(tr|li)$/.test(element.localName)) return innerControls === 1 && !hasOwnWords(children);
  // A listener around other controls nearly always handles their events, by delegation.
  return evidence === "listener" || !hasOwnWords(children);
}

/**
 * Add to a control's node what only a native form field has.
 * @param {OutlineNode} node
 * @param {PageElement} field
 */
function addFieldDetails(node, field) {
  const placeholder = attribute(field, "placeholder");
  if (node.role === "button") {
    node.name = collapseSpaces(field.value || field.alt) || node.name || field.type;
  }
  if (!node.name) node.name = placeholder;
  else if (placeholder && !node.value) node.placeholder = placeholder;
  if (node.states?.includes("invalid")) node.problem = field.validationMessage;
  node.options = optionsOf(field);
}

/** @param {Element} image */
function imageName(image) {
  const name = ariaName(image) || attribute(image, "alt") || attribute(image, "title");
  if (name || image.localName !== "svg") return name;
  return collapseSpaces(image.querySelector(":scope > title")?.textContent);
}

/**
 * Return the labels under a root, by the field that they belong to.
 * @param {Node} root
 */
function labelsByField(root) {
  /** @type {Map<Element, Element[]>} */
  const labels = new Map();
  for (const label of queryAll(root, "label")) {
    const field = label.control;
    if (field) labels.set(field, [...(labels.get(field) ?? []), label]);
  }
  return labels;
}

/**
 * Return the text of a label, or of a node in it. The fields inside a label are left out.
 * @param {Node} node
 * @returns {string}
 */
function textInLabel(node) {
  if (isText(node)) return node.data;
  if (!isElement(node) || isField(node) || UNRENDERED_TAGS.has(node.localName)) return "";
  const { display } = getComputedStyle(node);
  if (display === "none" && node.localName !== "label") return "";
  const text = attribute(node, "alt") || childrenOf(node).map(textInLabel).join("");
  return display === "inline" && node.localName !== "br" ? text : ` ${text} `;
}
