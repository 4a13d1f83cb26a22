// Words that come and go while we wait for the page to settle, as a short toast does.

const MOST_TOUCHED = 50;
const LONGEST_GLIMPSE = 300;

const touched = new Set();
const glimpsed = []; // each an element, and the texts of its text nodes
const worked = new Set(); // by the mouse
let lastRead = [];

function noteTouched(records) {
  for (const { type, target, addedNodes } of records) {
    if (touched.size >= MOST_TOUCHED) return;
    for (const node of type === "childList" ? addedNodes : [target]) {
      const element = node.nodeType === Node.ELEMENT_NODE ? node : node.parentElement;
      if (element && touched.size < MOST_TOUCHED) touched.add(element);
    }
  }
}

function piecesOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data.trim() ? [node.data] : [];
  const shows = node.nodeType === Node.ELEMENT_NODE && !isField(node) && isInSight(node);
  return shows ? childrenOf(node).flatMap(piecesOf) : [];
}

function glimpse() {
  for (const element of touched) {
    const isShort = element.textContent.length <= LONGEST_GLIMPSE;
    if (isShort && !isInSight(element)) continue; // it may be about to show
    touched.delete(element);
    if (isShort) glimpsed.push([element, piecesOf(element)]);
  }
}

// The glimpses of what neither this reading of the page has met, nor the one before.
function takeGlimpses(read) {
  const known = new Set(glimpsed.length ? [...lastRead, ...read] : []);
  const passed = [];
  for (const [element, pieces] of glimpsed.splice(0)) {
    const isOurMenu = [...worked].some((one) => one !== element && contains(element, one));
    if (isOurMenu) continue;
    if (pieces.some((piece) => !known.has(piece))) passed.push(squeeze(pieces.join(" ")));
    for (const piece of pieces) known.add(piece);
  }
  touched.clear();
  worked.clear();
  lastRead = read;
  return passed;
}
