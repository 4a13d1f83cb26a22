// Finds where the mouse must go to meet an element.

// Sideways only if need be: a script also scrolls boxes that no user can, and so shifts the layout.
const ALIGNMENTS = [
  ["center", "nearest"],
  ["center", "center"],
  ["end", "center"],
  ["start", "center"],
];

let aimed; // the last aim, and how things stood then

function cornerOf(element) {
  const { left, top } = element.getBoundingClientRect();
  return `${left},${top}`;
}

function contains(outer, node) {
  while (node && node !== outer) node = parentOf(node);
  return Boolean(node);
}

function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let inner; element && (inner = shadowOf(element)?.elementFromPoint(x, y)); element = inner) {
    if (inner === element || inner.getRootNode() !== shadowOf(element)) break;
  }
  return element;
}

// Whether a click on `hit` is meant for `element`. A styled checkbox lies under its own picture.
function reaches(hit, element) {
  if (contains(element, hit) || hit.closest("label")?.control === element) return true;
  if (element.assignedSlot === null && hit === element.getRootNode().host) return true; // slotted text
  return (
    isToggle(element) &&
    getComputedStyle(element).opacity === "0" &&
    hit.parentElement === element.parentElement
  );
}

function boxesOf(element) {
  const boxes = [...element.getClientRects()].filter((box) => box.width && box.height);
  return boxes.length
    ? boxes
    : childrenOf(element).flatMap((child) => (child.getClientRects ? boxesOf(child) : []));
}

// Points of the element that are in the viewport: the middle first.
function* pointsOf(element) {
  for (const box of boxesOf(element)) {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (left >= right || top >= bottom) continue;
    for (const [across, down] of [
      [0.5, 0.5],
      [0.1, 0.5],
      [0.9, 0.5],
      [0.5, 0.1],
      [0.5, 0.9],
    ]) {
      yield [left + (right - left) * across, top + (bottom - top) * down];
    }
  }
}

function freePoint(element) {
  let cover;
  let inControl;
  for (const point of pointsOf(element)) {
    const hit = elementAt(...point);
    if (!hit) continue;
    if (!reaches(hit, element)) cover ??= hit;
    else if (isInInnerControl(hit, element)) inControl ??= point;
    else return { point };
  }
  return { point: inControl, cover };
}

// A click on a card is not meant for the button in its middle.
function isInInnerControl(hit, element) {
  for (let node = hit; node && node !== element; node = parentOf(node)) {
    if (controlRole(node)) return true;
  }
  return false;
}

// An area of an image map has no box of its own.
function middleOfArea(area) {
  const image = [...document.images].find((one) => areasOf(one).includes(area));
  if (!image) throw new Refusal("conflict", "is hidden");
  image.scrollIntoView({ block: "nearest", behavior: "instant" });
  const numbers = area.coords
    .split(",")
    .map(Number)
    .slice(0, area.shape === "circle" ? 2 : undefined);
  const mean = (axis) =>
    (numbers.filter((_, at) => at % 2 === axis).reduce((a, b) => a + b, 0) * 2) / numbers.length;
  const { left, top } = image.getBoundingClientRect();
  return [left + mean(0), top + mean(1)];
}

function isMoving(element) {
  const moves = (animation) =>
    isRevealing(animation) &&
    contains(animation.effect.target, element) &&
    animation.effect.getKeyframes().some((frame) => frame.transform || frame.translate);
  return document.getAnimations().some(moves);
}

const painted = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 100); // a frame out of sight is never painted
  });

// The mouse counts from the visual viewport, which a phone's browser pans over the layout.
const forMouse = ([x, y]) => [x - visualViewport.offsetLeft, y - visualViewport.offsetTop];

function refuseCovered(cover) {
  if (!cover) throw new Refusal("conflict", "is outside the page's visible area", true);
  throw new Refusal("covered", `is covered by ${describe(cover)}`, true);
}

function requireUsable(element, { enabled = true } = {}) {
  if (enabled && isDisabled(fieldBehind(element)))
    throw new Refusal("conflict", "is disabled", true);
  const shown = isShown(element) || getComputedStyle(element).display === "contents";
  if (!shown) throw new Refusal("conflict", "is hidden", true);
}

// Where to click. A field that is drawn by its label is clicked there. The goal of a drag may
// be `covered`, by what is dragged.
function aim(element, options) {
  arm(); // `document.write` takes our listeners away
  aimed = undefined;
  worked.add(element);
  if (element.localName === "area") return forMouse(middleOfArea(element));
  if (element.localName === "option" && !boxesOf(element).length)
    throw new Refusal("select", "is an option of a <select>");
  const label = [...(element.labels ?? [])].find(isShown);
  const drawn = element.getBoundingClientRect();
  if (label && (!isShown(element) || drawn.width < 2 || drawn.right < 0)) element = label;
  requireUsable(element, options);
  if (isMoving(element)) throw new Refusal("conflict", "keeps moving", true);
  let found = freePoint(element);
  for (const [block, inline] of ALIGNMENTS) {
    if (found.point) break;
    if (found.cover && options.covered) return forMouse(pointsOf(element).next().value);
    element.scrollIntoView({ block, inline, behavior: "instant" });
    found = freePoint(element);
  }
  if (!found.point && !isInSight(element)) throw new Refusal("conflict", "is hidden", true);
  if (!found.point && getComputedStyle(element).pointerEvents === "none")
    throw new Refusal("conflict", "ignores the mouse, as if disabled or behind a dialog", true);
  if (!found.point) refuseCovered(found.cover);
  aimed = { element, point: found.point, box: cornerOf(element), focus: focusedElement() };
  return forMouse(found.point);
}

// Whether the press has moved the element from under the mouse, by leaving a field: its error
// message comes or goes just then.
function slipped() {
  const { element, point, box, focus } = aimed ?? {};
  if (!focus || !isField(focus) || focus === focusedElement()) return false;
  if (!boxesOf(element).length || cornerOf(element) === box) return false;
  const hit = elementAt(...point);
  return !hit || !reaches(hit, element);
}

// A point inside a frame, as the frame's parent sees it.
async function through(frame, [x, y]) {
  const place = () => {
    const box = frame.getBoundingClientRect();
    const style = getComputedStyle(frame);
    const scale = box.width / frame.offsetWidth;
    return [
      box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + x) * scale,
      box.top + (frame.clientTop + parseFloat(style.paddingTop) + y) * scale,
    ];
  };
  if (elementAt(...place()) !== frame) {
    frame.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    scrollBy({ top: place()[1] - innerHeight / 2, behavior: "instant" });
    await painted();
    await painted(); // the browser routes the mouse to a frame by what it last drew
  }
  const hit = elementAt(...place());
  return hit === frame ? forMouse(place()) : refuseCovered(hit);
}

function drop(element, { files, data }) {
  arm();
  const dataTransfer = new DataTransfer();
  for (const { name, type, base64 } of files) {
    const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], name, { type }));
  }
  for (const [type, text] of Object.entries(data)) dataTransfer.setData(type, text);
  const { x, y, width, height } = element.getBoundingClientRect();
  const init = { dataTransfer, bubbles: true, cancelable: true, composed: true };
  Object.assign(init, { clientX: x + width / 2, clientY: y + height / 2 });
  const unclaimed = (type) => element.dispatchEvent(new DragEvent(type, init));
  unclaimed("dragenter");
  if (unclaimed("dragover")) {
    unclaimed("dragleave");
    throw new Refusal("conflict", "does not accept a drop");
  }
  unclaimed("drop");
}
