// @ts-check
// Filtering, sorting, copying and refreshing. All markup comes from the server; none is built here.
"use strict";

const REFRESH_MS = 5000;
// A tab in the background is asked for too, since its title must show an outage.
const HIDDEN_REFRESH_MS = 30000;
const TIMEOUT_MS = 10000;
// The engine publishes each second, so a time that stands still this long means that it is stuck.
const STUCK_MS = 60000;

// What the reader has set, and a refresh must leave alone.
const READERS_ELEMENTS = new Set(["pause", "matches", "controller-matches"]);
const READERS_ATTRIBUTES = new Set(["open", "value"]);

// Each search box, the rows that it filters, where it says how many are left, and its key in the URL.
const FILTERS = [
  { box: "filter", rows: ".findings > li", status: "matches", key: "q" },
  { box: "controller-filter", rows: ".sortable tbody tr", status: "controller-matches", key: "controller" },
];

let paused = false;
let title = document.title;
let lastProgress = { asOf: "", at: Date.now() };
/** @type {{ column: number, reversed: boolean } | null} */
let order = null;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** @param {string} id */
const byId = (id) => document.getElementById(id);

/** @param {string} id @param {string} text */
function say(id, text) {
  const element = byId(id);
  if (element && element.textContent !== text) element.textContent = text;
}

/** @param {string} id */
function searchBox(id) {
  const box = byId(id);
  return box instanceof HTMLInputElement ? box : null;
}

/** Whether `word` begins a word of `text`, so that "shop" finds "shop/web" and not "workshop". @param {string} text @param {string} word */
function hasWord(text, word) {
  const letter = /[\p{L}\p{N}]/u;
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    if (at === 0 || !letter.test(text[at - 1]) || !letter.test(word[0])) return true;
  }
  return false;
}

/** Hides the rows that lack one of their filter's words. @param {Document} page */
function filter(page) {
  for (const { box, rows, status } of FILTERS) {
    const words = searchBox(box)?.value.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
    const all = page.querySelectorAll(rows);
    let shown = 0;
    for (const row of all) {
      // Of a table's row only the name counts, not its figures.
      const visible = (row.querySelector("th") ?? row).textContent;
      const text = `${visible} ${row.getAttribute("data-keywords") ?? ""}`.toLowerCase();
      const matches = words.every((word) => hasWord(text, word));
      row.toggleAttribute("hidden", !matches);
      if (matches) shown += 1;
    }
    say(status, words.length ? `Showing ${shown.toLocaleString("en")} of ${all.length.toLocaleString("en")}.` : "");
  }
}

/** Names go up and figures go down, unless reversed. What is not measured always comes last. @param {Document} page */
function sort(page) {
  const table = page.querySelector(".sortable");
  if (!order || !(table instanceof HTMLTableElement)) return;
  const { column, reversed } = order;
  const direction = reversed ? -1 : 1;
  const [heading, ...rows] = table.rows;
  rows.sort((first, second) => {
    const [a, b] = [first.cells[column], second.cells[column]];
    if (column === 0) return direction * (a.textContent ?? "").localeCompare(b.textContent ?? "");
    if (!a.dataset.value || !b.dataset.value) return Number(!a.dataset.value) - Number(!b.dataset.value);
    return direction * (Number(b.dataset.value) - Number(a.dataset.value));
  });
  table.tBodies[0].append(...rows);
  for (const cell of heading.cells) cell.removeAttribute("aria-sort");
  const isAscending = (column === 0) !== reversed;
  heading.cells[column].setAttribute("aria-sort", isAscending ? "ascending" : "descending");
}

/** Makes `node` equal to `model` in place, so that focus and scroll positions stay. @param {Node} node @param {Node} model */
function morph(node, model) {
  if (node.isEqualNode(model)) return;
  if (!(node instanceof Element && model instanceof Element)) {
    node.nodeValue = model.nodeValue;
    return;
  }
  if (READERS_ELEMENTS.has(node.id)) return;
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (READERS_ATTRIBUTES.has(name) || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  morphChildren(node, model);
}

/** Children pair up by id, else by their order among those of the same tag. @param {Element} parent @param {Element} model */
function morphChildren(parent, model) {
  const [old, wanted] = [keyed(parent), keyed(model)];
  for (const [key, child] of old) if (!wanted.has(key)) child.remove();
  let next = parent.firstChild;
  for (const [key, childModel] of wanted) {
    const child = old.get(key) ?? childModel;
    if (child === next) next = child.nextSibling;
    else parent.insertBefore(child, next);
    morph(child, childModel);
  }
}

/** @param {Element} parent */
function keyed(parent) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  return new Map(
    [...parent.childNodes].map((child) => {
      const name = `${child.nodeName}#${child instanceof Element ? child.id : ""}`;
      counts.set(name, (counts.get(name) ?? 0) + 1);
      return [`${name}#${counts.get(name)}`, child];
    }),
  );
}

/** Why the content stands still, or "". A change would undo a selection, or move what is about to be copied. */
function whyHeld() {
  if (paused) return "Updates are paused.";
  const isSelecting = document.getSelection()?.type === "Range" && !(document.activeElement instanceof HTMLInputElement);
  return isSelecting ? "Updates wait while text is selected." : "";
}

/** @param {Document} page @param {string[]} ids */
function update(page, ids) {
  for (const id of ids) {
    const node = byId(id);
    const model = page.getElementById(id);
    if (node && model) morph(node, model);
  }
}

/** @param {Document} page */
function isStuck(page) {
  const asOf = page.getElementById("as-of")?.textContent ?? "";
  if (!asOf || asOf !== lastProgress.asOf) lastProgress = { asOf, at: Date.now() };
  return Date.now() - lastProgress.at > STUCK_MS;
}

/** Returns why the page is out of date, or "". An outage shows even while the content is held. */
async function refresh() {
  // Without the credentials that the address bar may hold, which fetch refuses.
  const url = location.origin + location.pathname;
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  update(page, ["gaps"]);
  if (response.status === 404) return "The exporter no longer has this.";
  if (!response.ok || !page.getElementById("freshness")) return "The exporter does not answer.";
  title = page.title;
  if (!whyHeld()) {
    filter(page);
    sort(page);
    const focused = document.activeElement;
    update(page, ["freshness", "main"]);
    if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  }
  return isStuck(page) ? "The exporter has stopped making progress." : "";
}

async function keepFresh() {
  const problem = await refresh().catch(() => "The exporter does not answer.");
  say("stale", problem && `${problem} What you see is out of date.`);
  byId("stale")?.toggleAttribute("hidden", !problem);
  document.title = problem ? `Out of date · ${title}` : title;
  refreshIn(document.hidden ? HIDDEN_REFRESH_MS : REFRESH_MS);
}

/** @param {number} milliseconds */
function refreshIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(keepFresh, milliseconds);
}

/** @param {HTMLElement} button @param {HTMLElement} source */
async function copy(button, source) {
  let copied = true;
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
  } catch {
    // Over plain HTTP, anywhere but on localhost, there is no clipboard API.
    document.getSelection()?.selectAllChildren(source);
    copied = document.execCommand("copy");
    if (copied) document.getSelection()?.removeAllRanges();
  }
  button.textContent = copied ? "Copied" : "Selected";
  say("announcement", copied ? "Copied." : "Selected. Copy it with your keyboard.");
  setTimeout(() => {
    button.textContent = "Copy";
    say("announcement", "");
  }, 2000);
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  const source = target.dataset.copy && byId(target.dataset.copy);
  if (source) copy(target, source);
  if (target.id === "pause") {
    paused = !paused;
    target.textContent = paused ? "Resume" : "Pause";
    say("held", whyHeld());
  }
  const heading = target.closest(".sortable th");
  if (heading instanceof HTMLTableCellElement) {
    order = { column: heading.cellIndex, reversed: order?.column === heading.cellIndex && !order.reversed };
    sort(document);
  }
});

document.addEventListener("input", () => {
  filter(document);
  const query = new URLSearchParams();
  for (const { box, key } of FILTERS) {
    const words = searchBox(box)?.value;
    if (words) query.set(key, words);
  }
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
});

document.addEventListener("keydown", (event) => {
  const box = searchBox("filter");
  if (box && event.key === "/" && !(event.target instanceof HTMLInputElement) && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    box.focus();
  }
});

for (const { box, key } of FILTERS) {
  searchBox(box)?.setAttribute("value", new URLSearchParams(location.search).get(key) ?? "");
}
filter(document);
if (byId("freshness")) {
  document.addEventListener("selectionchange", () => say("held", whyHeld()));
  document.addEventListener("visibilitychange", () => document.hidden || refreshIn(0));
  refreshIn(REFRESH_MS);
}
