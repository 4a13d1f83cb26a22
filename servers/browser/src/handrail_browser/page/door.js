// The one door through which the server calls in.

// The server maps `kind` to one of its errors. It tries again for a moment if `passing`.
class Refusal {
  constructor(kind, problem, passing = false) {
    Object.assign(this, { kind, problem, passing });
  }
}

function find([inDocument, id]) {
  const element = inDocument === documentId() && elements.get(id)?.deref();
  if (!element?.isConnected) throw new Refusal("stale", "");
  return element;
}

const actions = {
  aim,
  arm,
  capture,
  drop,
  extent,
  fieldState,
  focused,
  looksBusy,
  metadata,
  passwords,
  readyForText,
  select,
  slipped,
  status,
  through,
  check: () => {},
  quiet: (_, limit) => quiet(limit),
  turn: () => new Promise((resolve) => setTimeout(resolve, 1)),
};

// Old libraries give arrays a `toJSON` that turns them into strings.
function toJson(value) {
  const original = function (key, made) {
    return Array.isArray(this[key]) ? this[key] : made;
  };
  const json = stringify(value, Array.prototype.toJSON ? original : undefined);
  return json.replace(/\\(?:ud[89a-f][0-9a-f]{2}|.)/g, (found) =>
    found.length > 2 ? "\ufffd" : found,
  );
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
  inSight: (found) => found.filter(isInSight).map(placeOf),
  // What a selector matched: the visible elements, if there are any.
  matches(found) {
    const shown = found.filter((element) => isShown(element) && boxesOf(element).length);
    return (shown.length ? shown : found).map((element, at) => ({
      place: placeOf(element),
      description: at < 5 ? describe(element) : "",
    }));
  },
};
Object.defineProperty(globalThis, Symbol.for("handrail"), { value: Object.freeze(door) });
