"use strict";

const element = (id) => document.getElementById(id);
const sheet = JSON.parse(element("sheet").textContent); // described in page.py
const items = sheet.items;

let person = "";
let shown = null; // the item on the screen, or null when all are marked
let markedHere = []; // the items marked in this tab, oldest first

// Storage. Each mark has its own key, so two tabs, pages or people never overwrite each other.

const unstored = new Map(); // what the browser refused to keep

function read(key) {
  if (unstored.has(key)) return unstored.get(key);
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

function write(key, value) {
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, value);
    unstored.delete(key);
  } catch {
    unstored.set(key, value);
    element("no-storage").hidden = false;
    element("resuming").hidden = true;
  }
}

const keyOf = (name, id) => JSON.stringify(["goldless", sheet.rubricId, name.toLowerCase(), id]);
const markOf = (item, name = person) => read(keyOf(name, item.id));
const markedBy = (name) => items.filter((item) => markOf(item, name));
const people = () => JSON.parse(read("goldless people") ?? "[]");
const savedKey = () => keyOf(person, `saved ${sheet.sheetId}`);

// Marks from an earlier page that never reached the sheet, of rows that others have since marked.
const leftOver = (name) =>
  sheet.markedByOthers.filter(
    (item) =>
      markOf(item, name) &&
      !item.markers.includes(name.toLowerCase()) &&
      !items.some((asked) => asked.id === item.id),
  );

// As in "yny--".
const initials = () =>
  [...items, ...leftOver(person)].map((item) => (markOf(item) ?? "-")[0]).join("");

function unsavedCount() {
  const saved = read(savedKey()) ?? "-".repeat(items.length);
  return [...initials()].filter((initial, position) => initial !== saved[position]).length;
}

// The file.

function fileName() {
  const words = person.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["marked"];
  return `${sheet.fileStem}-${[...words.join("-")].slice(0, 40).join("")}.csv`;
}

function asCsv() {
  const rows = sheet.rows.map((row) => [...row]);
  // A leading apostrophe keeps a spreadsheet from running the name as a formula.
  const marker = /^'*\s*[=+\-@]/.test(person) ? `'${person}` : person;
  for (const item of markedBy(person)) {
    rows[item.row][sheet.verdictColumn] = markOf(item);
    rows[item.row][sheet.markerColumn] = marker;
  }
  for (const item of leftOver(person)) {
    const row = [...sheet.rows[item.row]];
    row[sheet.verdictColumn] = markOf(item);
    row[sheet.markerColumn] = marker;
    rows.push(row);
  }
  const quoted = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const lines = [sheet.columns, ...rows].map((row) => row.map(quoted).join(",") + "\r\n");
  return "\ufeff" + lines.join("");
}

function save() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([asCsv()], { type: "text/csv;charset=utf-8" }));
  link.download = fileName();
  link.click();
  write(savedKey(), initials());
  show(shown ? `Send ${fileName()}, from your downloads, to whoever sent you this page.` : "");
}

// The screens.

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function showScreen(id) {
  for (const screen of document.querySelectorAll("main")) screen.hidden = screen.id !== id;
}

function welcome() {
  element("count").textContent = counted(items.length, "item");
  element("name").value = "";
  element("people").replaceChildren();
  for (const name of people()) {
    const count = markedBy(name).length;
    const earlier = leftOver(name).length;
    if (count + earlier === 0) continue;
    const button = document.createElement("button");
    const besides = earlier > 0 ? `, and ${earlier} on an earlier page` : "";
    button.textContent = `Continue as ${name} (${count} of ${items.length} marked${besides})`;
    button.onclick = () => start(name);
    element("people").append(button);
  }
  showScreen("welcome");
}

function start(name) {
  const known = people().find((other) => other.toLowerCase() === name.toLowerCase());
  person = known ?? name;
  if (!known) write("goldless people", JSON.stringify([...people(), name]));
  markedHere = [];
  shown = null;
  element("change-name").textContent = `I am not ${person}`;
  showScreen("marking");
  show(`Marking as ${person}.`);
}

// An item stays until it has a mark, so none can be skipped. Then comes the first that has none.
function show(news = element("news").textContent, wanted = shown) {
  const next = [wanted, ...items].find((item) => item && !markOf(item)) ?? null;
  const marked = markedBy(person).length;
  const unsaved = unsavedCount();
  element("position").textContent = next ? `Item ${marked + 1} of ${items.length}` : "Finished";
  element("progress").max = items.length;
  element("progress").value = marked;
  if (unsaved > 0) element("saved").textContent = `${counted(unsaved, "mark")} not yet in a file`;
  else element("saved").textContent = marked > 0 ? "All marks saved to a file" : "No marks yet";
  element("saved").classList.toggle("unsaved", unsaved > 0);
  element("news").textContent = news;
  element("undo").disabled = marked === 0;
  for (const id of ["card", "verdicts", "as-written"]) element(id).hidden = !next;
  element("end").hidden = Boolean(next);
  if (!next) showEnd(unsaved);
  else if (next !== shown) showCard(next);
  shown = next;
  // Focus leaves the buttons, so that Space scrolls the text and does not mark the next item.
  (next ? element("card").querySelector(".parts") : element("end")).focus({ preventScroll: true });
}

function showCard(item) {
  const card = element("card");
  card.innerHTML = item.html; // escaped by cards.py
  card.querySelector(".pinned").id = "question";
  card.querySelector(".parts").setAttribute("role", "group");
  card.querySelector(".parts").setAttribute("aria-labelledby", "question");
  element("whole").hidden = !card.querySelector(".whole");
  setView("whole", false);
}

function showEnd(unsaved) {
  element("whole").hidden = true;
  element("thanks").textContent = unsaved > 0 ? "One last step" : `Thank you, ${person}`;
  element("last-step").textContent =
    unsaved > 0
      ? "Every item is marked. Save the file, and send it back to whoever sent you this page."
      : `Look for ${fileName()} in your downloads, and send it back to whoever sent you this ` +
        "page. If you saved more than once, send the newest.";
  element("save-at-end").textContent = unsaved > 0 ? "Save file" : "Save again";
  element("save-at-end").classList.toggle("primary", unsaved > 0);
}

// Turn the view "whole" or "as-written" on or off, and bring the highlighted span into sight.
function setView(view, on = element(view).getAttribute("aria-pressed") === "false") {
  element(view).setAttribute("aria-pressed", on);
  element("card").classList.toggle(`show-${view}`, on);
  const parts = element("card").querySelector(".parts");
  const span = [...parts.querySelectorAll("mark")].find((mark) => mark.offsetParent);
  if (span) {
    const [inner, outer] = [span.getBoundingClientRect(), parts.getBoundingClientRect()];
    const inSight = inner.top >= outer.top && inner.bottom <= outer.bottom - 40;
    if (!inSight) parts.scrollTop += inner.top - outer.top - outer.height / 3;
    span.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
  parts.focus({ preventScroll: true });
}

// Marking.

function mark(verdict) {
  if (!shown) return;
  if (markOf(shown)) return show("That item was already marked in another tab.");
  write(keyOf(person, shown.id), verdict);
  markedHere.push(shown);
  show(`Your last mark: ${verdict}.`);
}

function undo() {
  markedHere = markedHere.filter((item) => markOf(item));
  const item = markedHere.pop() ?? markedBy(person).pop();
  if (!item) return;
  const verdict = markOf(item);
  write(keyOf(person, item.id), null);
  show(`Your “${verdict}” was undone.`, item);
}

const actions = {
  y: () => mark("yes"),
  n: () => mark("no"),
  u: undo,
  w: () => {
    if (!element("whole").hidden) setView("whole");
  },
};

addEventListener("keydown", (event) => {
  if (element("marking").hidden || element("rules").open) return;
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  // On a keyboard with no Latin letters, the key's place counts.
  const isOtherAlphabet = /^[^\p{ASCII}\p{Script=Latin}]$/u.test(event.key);
  const letter = isOtherAlphabet ? event.code.replace("Key", "") : event.key;
  const action = actions[letter.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
});

// The second half of a double click would mark an item that nobody has read.
for (const verdict of ["yes", "no"]) {
  element(verdict).onclick = (event) => (event.detail > 1 ? show() : mark(verdict));
}
element("undo").onclick = undo;
element("whole").onclick = () => setView("whole");
element("as-written").onclick = () => setView("as-written");
element("save").onclick = save;
element("save-at-end").onclick = save;
element("show-rules").onclick = () => element("rules").showModal();
element("close-rules").onclick = () => element("rules").close();
element("change-name").onclick = () => {
  element("rules").close();
  welcome();
  element("name").focus();
};
element("start").onsubmit = (event) => {
  event.preventDefault();
  start(element("name").value.normalize().trim().replace(/\s+/g, " "));
};

addEventListener("storage", () => {
  if (!element("marking").hidden) show();
});
addEventListener("beforeunload", (event) => {
  if (unstored.size > 0 && person && unsavedCount() > 0) event.preventDefault();
});

if (items.length > 0 || people().some((name) => leftOver(name).length > 0)) {
  write("goldless probe", "Is there room for a mark?".repeat(8));
  write("goldless probe", null);
  welcome();
} else {
  showScreen("nothing");
}
