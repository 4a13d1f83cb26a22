// Which elements become which nodes of the outline, and helpers for lists of nodes.

/**
 * Turn lists of names by kind into a map from each name to its kind.
 * @param {Record<string, string[]>} namesByKind
 */
function kindsByName(namesByKind) {
  const kinds = new Map();
  for (const [kind, names] of Object.entries(namesByKind)) {
    for (const name of names) kinds.set(name, kind);
  }
  return kinds;
}

export const KINDS_BY_TAG = kindsByName({
  heading: ["h1", "h2", "h3", "h4", "h5", "h6"],
  list: ["ul", "ol"],
  item: ["li"],
  table: ["table"],
  row: ["tr"],
  cell: ["td", "th"],
  pre: ["pre"],
  dialog: ["dialog"],
  main: ["main"],
  article: ["article"],
  quote: ["blockquote"],
  aside: ["nav", "aside"],
  header_or_footer: ["header", "footer"],
  sup: ["sup"],
  struck: ["del", "s", "strike"],
});

export const KINDS_BY_ROLE = kindsByName({
  heading: ["heading"],
  list: ["list"],
  item: ["listitem"],
  table: ["table", "grid", "treegrid"],
  row: ["row"],
  cell: ["cell", "gridcell", "columnheader", "rowheader"],
  dialog: ["dialog", "alertdialog"],
  alert: ["alert"],
  main: ["main"],
  article: ["article"],
  aside: ["navigation", "complementary", "search", "banner", "contentinfo"],
});

// Only a rich capture, which is for Markdown, has these.
export const RICH_KINDS_BY_TAG = kindsByName({
  strong: ["b", "strong"],
  em: ["i", "em"],
  code: ["code"],
  paragraph: ["p"],
});

/**
 * Return whether there is any text or any name in these nodes. Icon glyphs do not count.
 * @param {OutlineChild[]} children
 * @returns {boolean}
 */
export function hasWords(children) {
  return children.some((child) => {
    // oxlint-disable-next-line no-control-regex -- \x1f is GAP.
    if (typeof child === "string") return /[^\s\x1f\p{Co}]/u.test(child);
    return Boolean(child.name) || hasWords(child.children ?? []);
  });
}

/**
 * Return whether there is any text in these nodes, apart from that of controls and images.
 * @param {OutlineChild[]} children
 * @returns {boolean}
 */
export function hasOwnWords(children) {
  return children.some((child) => {
    if (typeof child === "string") return hasWords([child]);
    return child.kind !== "control" && hasOwnWords(child.children ?? []);
  });
}

/**
 * Join neighbouring strings. One long string is far quicker to send and to render than many.
 * @param {OutlineChild[]} children
 */
export function joinTexts(children) {
  /** @type {OutlineChild[]} */
  const joined = [];
  for (const child of children) {
    const last = joined.length - 1;
    if (typeof child === "string" && typeof joined[last] === "string") joined[last] += child;
    else joined.push(child);
  }
  return joined;
}

/**
 * Wrap the nodes from `start` on in one "hidden" node. A field, an icon or a sign alone is left
 * as it is: pages make those transparent to draw their own, or until they are hovered.
 * @param {OutlineChild[]} nodes
 * @param {number} start
 * @param {boolean} [unspoken] Screen readers skip them too, so they are removed instead.
 */
export function markHidden(nodes, start, unspoken) {
  const first = nodes[start];
  if (typeof first === "object" && first.kind === "cell") {
    markHidden(first.children ?? [], 0, unspoken);
  } else if (nodes.slice(start).some(isReadable)) {
    const children = nodes.splice(start).flatMap(withoutHiddenMark);
    if (!unspoken) nodes.push({ kind: "hidden", children });
  }
}

/** @param {OutlineChild} child */
function withoutHiddenMark(child) {
  return typeof child === "object" && child.kind === "hidden" ? (child.children ?? []) : [child];
}

/**
 * Return whether a node holds a letter, a digit or a frame.
 * @param {OutlineChild} child
 * @returns {boolean}
 */
function isReadable(child) {
  if (typeof child === "string") return /[\p{L}\p{N}]/u.test(child);
  return child.kind === "frame" || (child.children ?? []).some(isReadable);
}
