// Fetches the file that a frame shows, such as a PDF, and hands it to the server in pieces.

import { Refusal } from "./refusal.js";

const MAX_FETCH_MS = 20_000;
let file = new Blob();

/**
 * Fetch the document's own URL, and return the file's size.
 * @param {null} _
 * @param {number} maxBytes
 */
export async function fetchOwnFile(_, maxBytes) {
  const signal = AbortSignal.timeout(MAX_FETCH_MS);
  const response = await fetch(location.href, { cache: "force-cache", signal }).catch(() => null);
  if (!response?.ok || !response.headers.get("content-type")?.includes(document.contentType)) {
    throw new Refusal("invalid", "cannot be fetched a second time");
  }
  file = await response.blob().catch(() => new Blob());
  if (file.size > maxBytes) throw new Refusal("invalid", `has over ${maxBytes} bytes`);
  return file.size;
}

/**
 * Return a range of that file's bytes in base64.
 * @param {null} _
 * @param {[start: number, end: number]} range
 */
export async function pieceOfOwnFile(_, [start, end]) {
  const reader = new FileReader();
  reader.readAsDataURL(file.slice(start, end));
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return String(reader.result).split(",")[1];
}
