// Reads the rendered document into the outline that outline.py describes.

const UNRENDERED = new Set([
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
const KINDS_BY_TAG = {
  __proto__: null,
  h1: "heading",
  h2: "heading",
  h3: "heading",
  h4: "heading",
  h5: "heading",
  h6: "heading",
  ul: "list",
  ol: "list",
  li: "item",
  table: "table",
  tr: "row",
  td: "cell",
  th: "cell",
  pre: "pre",
  dialog: "dialog",
  main: "main",
  article: "article",
  blockquote: "quote",
  nav: "aside",
  aside: "aside",
  header: "edge",
  footer: "edge",
  sup: "sup",
  del: "struck",
  s: "struck",
  strike: "struck",
};
const KINDS_BY_ROLE = {
  __proto__: null,
  heading: "heading",
  list: "list",
  listitem: "item",
  table: "table",
  grid: "table",
  treegrid: "table",
  row: "row",
  cell: "cell",
  gridcell: "cell",
  columnheader: "cell",
  rowheader: "cell",
  dialog: "dialog",
  alertdialog: "dialog",
  alert: "alert",
  main: "main",
  article: "article",
  navigation: "aside",
  complementary: "aside",
  search: "aside",
  banner: "aside",
  contentinfo: "aside",
};
const RICH_KINDS = {
  __proto__: null,
  b: "strong",
  strong: "strong",
  i: "em",
  em: "em",
  code: "code",
  p: "paragraph",
};
const STAND_IN_NAMES = ["alt", "title", "placeholder", "aria-placeholder", "data-placeholder"];
const DEEPEST = 60; // structure below this is flattened, since JSON parsers limit nesting

class Capture {
  constructor({ rich, boxes }) {
    this.rich = rich;
    this.boxes = boxes;
    this.controls = 0;
    this.sights = new Sights();
    this.boxesInSight = 0;
    this.textsInSight = [];
    this.passwords = [];
    this.labels = new Map();
    this.numbering = new Numbering();
    this.hover = changedByHover();
  }

  // `outer` is what an element inherits: its depth, and whether it is in a control or a label.
  element(element, out, outer) {
    const tag = element.localName;
    if (UNRENDERED.has(tag)) return;
    if (isPassword(element) && element.value)
      this.passwords.push([placeOf(element), element.value]);
    const style = getComputedStyle(element);
    const { display } = style;
    if (display === "none") return;
    if (tag === "br") return void out.push(LINE_BREAK);

    const visible = style.visibility === "visible";
    const inner = {
      depth: outer.depth,
      struck: outer.struck,
      inControl: outer.inControl,
      muted: tag === "label" ? this.namesAField(element) : outer.muted,
      visible,
      pointer: style.cursor === "pointer" || this.hover.pointing.has(element),
      spacing: style.whiteSpaceCollapse,
      sight: this.sights.within(outer.sight, element, style, display),
    };
    const edge = edgeOf(display, style);
    let kind = outer.depth < DEEPEST && this.kindOf(element, style, outer);
    if (kind === "item" && edge !== LINE_BREAK) kind = ""; // a row of links, with no bullets
    if (kind) inner.depth++;
    if (kind === "struck") inner.struck = true;

    const node = kind && this.structure(kind, element);
    if (edge) out.push(edge);
    const [start, boxesBefore] = [out.length, this.boxesInSight];
    this.content(element, style, node ? node.children : out, outer, inner);
    if (kind === "cell" && visible && !hasWords(node.children)) node.children.push(iconIn(element));
    if (node) out.push(compacted(node));
    if (inner.sight !== outer.sight) {
      // A box that is out of sight may have children that are not, as a carousel's track has.
      if (!inner.sight.hidden) this.boxesInSight++;
      else if (this.boxesInSight === boxesBefore) markHidden(out, start);
    }
    if (edge) out.push(edge);
  }

  kindOf(element, style, outer) {
    const tag = element.localName;
    const kind = KINDS_BY_ROLE[element.getAttribute("role")] ?? KINDS_BY_TAG[tag];
    if (kind) return kind;
    if (!outer.struck && style.textDecorationLine === "line-through") return "struck";
    return this.rich && RICH_KINDS[tag];
  }

  structure(kind, element) {
    const node = { kind, children: [] };
    if (kind === "heading") {
      node.level = parseInt(attribute(element, "aria-level") || element.localName[1]) || 2;
    } else if (kind === "cell") {
      const span = [element.rowSpan || 1, element.colSpan || 1];
      if (span[0] * span[1] > 1) node.span = span;
    } else if (kind === "item") {
      node.name = this.numbering.next(element);
    } else if (kind === "dialog") {
      node.name = attribute(element, "aria-label");
    }
    return node;
  }

  content(element, style, out, outer, inner) {
    const tag = element.localName;
    if (tag === "iframe" || tag === "frame" || (tag === "object" && element.contentWindow)) {
      const name = givenName(element) || attribute(element, "title");
      if (inner.visible) out.push({ kind: "frame", id: idOf(element), name });
      return;
    }
    const field = fieldBehind(element);
    const role = inner.visible && controlRole(field);
    const opens = this.hover.opening.has(element);
    const reason = inner.visible && !role && clickability(element, outer, inner, opens);
    if (!role && !reason) return this.children(element, style, out, inner);
    if (role === "listbox" && !isField(element)) {
      // Its options follow it, so that a choice changes one line.
      this.controls++;
      out.push(this.control(element, element, role, []), LINE_BREAK);
      return this.children(element, style, out, inner);
    }

    const children = [];
    const before = this.controls;
    const within = { ...inner, muted: false, inControl: true, depth: inner.depth + 1 };
    if (!isField(element)) this.children(element, style, children, within);
    // A listener around other controls is nearly always theirs, by delegation.
    const delegates =
      this.controls > before &&
      (reason === "may be" || (reason === "listens" && !/^(tr|li)$/.test(tag)));
    const onlyWraps =
      !role &&
      reason !== "says so" &&
      this.controls === before + 1 &&
      !hasWords(children.filter((child) => child.kind !== "control"));
    if (delegates || onlyWraps || (!role && outer.depth > DEEPEST)) {
      for (const child of children) out.push(child);
    } else {
      this.controls++;
      out.push(
        this.control(
          element,
          field,
          role || (element.getAttribute("draggable") === "true" ? "draggable" : "clickable"),
          children,
        ),
      );
    }
  }

  control(element, field, role, children) {
    const node = { kind: "control", id: idOf(element), role, states: statesOf(field), children };
    node.name = givenName(field) || (field === element ? this.labelOf(field) : "");
    node.value = valueOf(field);
    if (isField(element)) {
      const placeholder = attribute(field, "placeholder");
      if (role === "button")
        node.name = squeeze(field.value || field.alt) || node.name || field.type;
      if (!node.name) node.name = placeholder;
      else if (placeholder && !node.value) node.placeholder = placeholder;
      if (node.states.includes("invalid")) node.problem = field.validationMessage;
      node.options = optionsOf(field);
    }
    if (!node.name && !hasWords(children)) {
      node.name = STAND_IN_NAMES.map((name) => attribute(element, name)).find(Boolean) ?? "";
      if (!node.name) node.hint = hintFor(element);
    }
    if (this.rich && role === "link") node.url = element.href?.baseVal ?? element.href ?? "";
    if (this.boxes) {
      const { x, y, width, height } = element.getBoundingClientRect();
      node.box = [x, y, width, height].map(Math.round);
    }
    return compacted(node);
  }

  // A label's words are given once, as its field's name.
  namesAField({ control }) {
    return (
      Boolean(control) &&
      isField(control) &&
      isShown(control) &&
      !givenName(control) &&
      INPUT_ROLES[control.type] !== "button" &&
      !this.rich
    );
  }

  labelOf(field) {
    const words = (node) => {
      if (node.nodeType === Node.TEXT_NODE) return node.data;
      if (node.nodeType !== Node.ELEMENT_NODE || isField(node) || UNRENDERED.has(node.localName))
        return "";
      const { display } = getComputedStyle(node);
      if (display === "none" && node.localName !== "label") return "";
      const text = attribute(node, "alt") || [...childrenOf(node)].map(words).join("");
      return display === "inline" && node.localName !== "br" ? text : ` ${text} `;
    };
    return squeeze(this.labelsOf(field).map(words).join(" "));
  }

  // A field's own `labels` searches the whole document each time.
  labelsOf(field) {
    const root = field.getRootNode();
    if (!this.labels.has(root)) {
      const byField = new Map();
      for (const label of all(root, "label")) {
        if (label.control)
          byField.set(label.control, [...(byField.get(label.control) ?? []), label]);
      }
      this.labels.set(root, byField);
    }
    return this.labels.get(root).get(field) ?? [];
  }

  children(element, style, out, inner) {
    const tag = element.localName;
    const speaks = inner.visible && !inner.muted;
    if (speaks) this.graphic(element, out, inner);
    if (style.contentVisibility === "hidden" || /^(video|audio|progress|meter)$/.test(tag)) return;
    const closed = tag === "details" && !element.open;
    if (speaks) generated(element, "::before", out);
    for (const child of childrenOf(element)) {
      if (closed && child.localName !== "summary") continue;
      if (child.nodeType === Node.ELEMENT_NODE) this.element(child, out, inner);
      else if (child.nodeType === Node.TEXT_NODE && inner.visible) this.text(child, out, inner);
    }
    if (speaks) generated(element, "::after", out);
  }

  text({ data }, out, { muted, spacing, sight }) {
    if (!muted) out.push(spaced(data, spacing));
    if (!sight.hidden) this.textsInSight.push(data);
  }

  // What an element says by other means than text.
  graphic(element, out, { inControl }) {
    const tag = element.localName;
    const role = element.getAttribute("role");
    const isIcon = !inControl && !element.firstChild && /^(i|span)$/.test(tag);
    if (tag === "img" || tag === "svg" || role === "img" || isIcon) {
      const title = tag === "svg" ? element.querySelector(":scope > title")?.textContent : "";
      const name =
        givenName(element) ||
        attribute(element, "alt") ||
        attribute(element, "title") ||
        squeeze(title);
      const url = (this.rich && tag === "img" && (element.currentSrc || element.src)) || "";
      if (name || url) out.push({ kind: "image", name, url });
      for (const area of areasOf(element)) out.push(this.control(area, area, "link", []));
    } else if (tag === "progress" || tag === "meter") {
      out.push(element.position < 0 ? " progress " : ` ${element.value}/${element.max} `);
    } else if (role === "radiogroup") {
      out.push(attribute(element, "aria-label"), GAP);
    } else if (role === "progressbar" && !element.textContent.trim()) {
      out.push(` ${givenName(element) || "progress"} ${valueOf(element)} `);
    }
  }
}

// Text in one piece crosses over, and is laid out, far quicker than in many.
function compacted(node) {
  const children = [];
  for (const child of node.children) {
    const last = children.length - 1;
    if (typeof child === "string" && typeof children[last] === "string") children[last] += child;
    else children.push(child);
  }
  node.children = children;
  return node;
}

function capture(root, options) {
  disarm();
  const reader = new Capture(options);
  const children = [];
  const start = root ?? document.documentElement;
  const sight = start && reader.sights.at(parentOf(start));
  if (start) reader.element(start, children, { depth: 0, sight });
  if (sight?.hidden && !reader.boxesInSight) markHidden(children, 0);
  return {
    id: documentId(),
    title: document.title,
    status: status(),
    children: compacted({ children }).children,
    glimpses: root ? [] : takeGlimpses(reader.textsInSight),
    passwords: [...reader.passwords, ...passwords()], // those in shadow roots, and hidden ones
  };
}
