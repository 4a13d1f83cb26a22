// The page's half of each action, and the one door through which the server calls in.

// The server maps `kind` to one of its errors. It tries again for a moment if `passing`.
class Refusal {
  constructor(kind, problem, passing = false) {
    Object.assign(this, { kind, problem, passing });
  }
}

function find([inDocument, id]) {
  const element = inDocument === documentId && elements.get(id)?.deref();
  if (!element?.isConnected) throw new Refusal("stale", "");
  return element;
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
  return isToggle(element) && getComputedStyle(element).opacity === "0"
    && hit.parentElement === element.parentElement;
}

function boxesOf(element) {
  const boxes = [...element.getClientRects()].filter((box) => box.width && box.height);
  return boxes.length ? boxes : childrenOf(element).flatMap((child) => (child.getClientRects ? boxesOf(child) : []));
}

// Points of the element that are in the viewport: the middle first.
function* pointsOf(element) {
  for (const box of boxesOf(element)) {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (left >= right || top >= bottom) continue;
    for (const [across, down] of [[0.5, 0.5], [0.1, 0.5], [0.9, 0.5], [0.5, 0.1], [0.5, 0.9]]) {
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

function isMoving(element) {
  const moves = (animation) => isRevealing(animation) && contains(animation.effect.target, element)
    && animation.effect.getKeyframes().some((frame) => frame.transform || frame.translate);
  return document.getAnimations().some(moves);
}

const painted = () => new Promise((resolve) => {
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
  if (enabled && isDisabled(fieldBehind(element))) throw new Refusal("conflict", "is disabled", true);
  const shown = isShown(element) || getComputedStyle(element).display === "contents";
  if (!shown) throw new Refusal("conflict", "is hidden", true);
}

// The field that typing or choosing is meant for, when its label or its wrapper was named.
function fieldOf(element) {
  if (isField(element) || element.isContentEditable) return element;
  const inside = (shadowOf(element) ?? element).querySelectorAll("input:not([type=hidden]), textarea, select");
  return element.control ?? (inside.length === 1 ? inside[0] : element);
}

const actions = {
  // Where to click. A field that is drawn by its label is clicked there. The goal of a drag may
  // be `covered`, by what is dragged.
  async aim(element, options) {
    const label = [...(element.labels ?? [])].find(isShown);
    const drawn = element.getBoundingClientRect();
    if (label && (!isShown(element) || drawn.width < 2 || drawn.right < 0)) element = label;
    requireUsable(element, options);
    if (isMoving(element)) throw new Refusal("conflict", "keeps moving", true);
    let found = freePoint(element);
    for (const block of ["center", "end", "start"]) {
      if (found.point) break;
      if (found.cover && options.covered) return forMouse(pointsOf(element).next().value);
      element.scrollIntoView({ block, inline: "center", behavior: "instant" });
      await painted();
      found = freePoint(element);
    }
    return found.point ? forMouse(found.point) : refuseCovered(found.cover);
  },

  // A point inside a frame, as the frame's parent sees it.
  async through(frame, [x, y]) {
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
  },

  // What a form field is and holds.
  field(element) {
    const field = fieldOf(element);
    const role = controlRole(field) ?? "";
    const toggles = isToggle(field) || /checkbox|radio|switch/.test(role) || field.hasAttribute("aria-checked");
    const text = field.isContentEditable ? field.innerText : field.value;
    const about = { id: idOf(field), role };
    if (toggles) return { ...about, kind: "toggle", value: String(isChecked(field)) };
    const chooses = field.localName === "select" || (role === "combobox" && (!isField(field) || field.readOnly));
    if (chooses) return { ...about, kind: "select", value: valueOf(field) };
    return { ...about, kind: "text", value: String(text ?? "") };
  },

  readyForText(element) {
    arm();
    requireUsable(element);
    if (element.readOnly) throw new Refusal("conflict", "is read-only", true);
    if (!isField(element) && !element.isContentEditable) {
      throw new Refusal("invalid", `is ${describe(element)}, which takes no text`);
    }
  },

  select(element, wanted) {
    const field = fieldOf(element);
    if (field.localName !== "select") throw new Refusal("custom", "is not a <select>");
    if (isDisabled(field)) throw new Refusal("conflict", "is disabled", true);
    if (wanted.length > 1 && !field.multiple) throw new Refusal("invalid", "takes one option");
    const options = [...field.options];
    const chosen = wanted.map((text) => {
      const option = options.find((one) => optionText(one) === squeeze(text))
        ?? options.find((one) => one.value === text)
        ?? options.find((one) => optionText(one).toLowerCase() === squeeze(text).toLowerCase());
      if (option?.matches(":disabled")) throw new Refusal("conflict", `has ${stringify(text)} disabled`);
      if (option) return option;
      const offered = options.slice(0, 30).map(optionText).join("|") + (options.length > 30 ? "|…" : "");
      throw new Refusal("invalid", `has no option ${stringify(text)}, only ${offered}`, true);
    });
    arm();
    for (const option of options) option.selected = chosen.includes(option);
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    field.dispatchEvent(new Event("change", { bubbles: true }));
    return valueOf(field);
  },

  drop(element, { files, data }) {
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
  },

  focused() {
    let element = document.activeElement;
    while (element && shadowOf(element)?.activeElement) element = shadowOf(element).activeElement;
    if (!element || element === document.body) return null;
    return { place: [documentId, idOf(element)], description: describe(element) };
  },

  // How far the page is scrolled, and its whole size.
  extent() {
    const roots = [document.documentElement, document.body].filter(Boolean);
    const most = (side) => Math.max(...roots.map((root) => root[side]));
    return [scrollX, scrollY, most("scrollWidth"), most("scrollHeight")];
  },

  arm,
  capture,
  metadata,
  check: () => {},
  quiet: (_, limit) => quiet(limit),
};

// Old libraries give arrays a `toJSON` that turns them into strings.
function toJson(value) {
  const original = function (key, made) {
    return Array.isArray(this[key]) ? this[key] : made;
  };
  const json = stringify(value, Array.prototype.toJSON ? original : undefined);
  return json.replace(/\\(?:ud[89a-f][0-9a-f]{2}|.)/g, (found) => (found.length > 2 ? "\ufffd" : found));
}

const door = {
  async call(name, place, argument) {
    try {
      return toJson({ value: await actions[name](place && find(place), argument) });
    } catch (error) {
      if (error instanceof Refusal) return toJson({ refusal: error });
      throw error;
    }
  },
  element: (place) => find(place),
  // What a selector matched: the visible elements, if there are any.
  matches(found) {
    const shown = found.filter((element) => isShown(element) && boxesOf(element).length);
    return (shown.length ? shown : found).map((element, at) => (
      { place: [documentId, idOf(element)], description: at < 5 ? describe(element) : "" }
    ));
  },
};
Object.defineProperty(globalThis, Symbol.for("handrail"), { value: Object.freeze(door) });
