// Facts about the document as a whole.

const status = () => performance.getEntriesByType("navigation")[0]?.responseStatus ?? 0;

// How far the page is scrolled, and its whole size.
function extent() {
  const roots = [document.documentElement, document.body].filter(Boolean);
  const most = (side) => Math.max(1, ...roots.map((root) => root[side]));
  return [scrollX, scrollY, most("scrollWidth"), most("scrollHeight")];
}

const SIGNS_OF_WAITING = `[aria-busy=true], progress:indeterminate,
  [role=progressbar]:not([aria-valuenow]), [class*=spinner i], [class*=skeleton i]`;

// Whether the page is empty, or tells its user to wait.
function looksBusy() {
  const text = document.body?.innerText.trim();
  const saysSo = /^\W*(loading|please wait)\b.{0,30}$/im.test(text);
  return !text || saysSo || all(document, SIGNS_OF_WAITING).some(isInSight);
}

function metadata() {
  const entries = [
    ["title", document.title],
    ["language", document.documentElement?.lang],
  ];
  for (const meta of all(document, "meta[content]")) {
    const names = ["name", "property", "itemprop"].map((name) => attribute(meta, name));
    entries.push([names.find(Boolean), meta.content]);
  }
  for (const link of all(
    document,
    "link[rel=canonical], link[rel=alternate], link[rel=next], link[rel=prev]",
  )) {
    entries.push([link.rel, link.href]);
  }
  for (const script of all(document, "script[type='application/ld+json']")) {
    entries.push(["json-ld", squeeze(script.textContent)]);
  }
  return entries.filter(([name, value]) => name && value);
}
