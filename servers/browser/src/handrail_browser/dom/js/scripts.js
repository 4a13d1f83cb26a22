// Runs the model's own JavaScript, and keeps a huge result in the page.

import { startTracking } from "./activity.js";
import { stringify } from "./builtins.js";
import { elementAtAddress } from "./ids.js";

// Playwright's encoding keeps dates, errors and cycles, but is far too slow for a long result.
const MAX_ENCODED_CHARS = 100_000;
const MAX_RESULT_CHARS = 10_000_000;
// oxlint-disable-next-line no-eval -- Called by another name, it runs code in the global scope.
const evaluate = eval;

/**
 * Run a function or an expression. Return its `value`, or its `json`, or only that JSON's `length`.
 * @param {string} source
 * @param {Address | null} address The element to pass to the function.
 */
export async function runScript(source, address) {
  const element = address ? elementAtAddress(address) : undefined;
  startTracking();
  const isDeclaration = /^\s*(async\s+)?function\b/.test(source);
  const evaluated = evaluate(isDeclaration ? `(${source}\n)` : source);
  const value = await (typeof evaluated === "function" ? evaluated(element) : evaluated);
  let json = "";
  try {
    json = stringify(value) ?? "";
  } catch {
    // It has a cycle or a BigInt.
  }
  if (json.length > MAX_RESULT_CHARS) return { length: json.length };
  return json.length > MAX_ENCODED_CHARS ? { json } : { value };
}
