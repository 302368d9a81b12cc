// Sorts the tables, and lets a name in them be seen whole and copied. Names reach the page only through textContent.

const collator = new Intl.Collator(undefined, { numeric: true });
const dialog = document.querySelector("dialog");
const outcome = dialog.querySelector("output");

// sortBy starts with the largest number, or the first name.
function sortBy(head) {
  const body = head.closest("table").tBodies[0];
  const isText = head.classList.contains("text");
  const ascending = head.ariaSort ? head.ariaSort === "descending" : isText;
  for (const other of head.parentNode.cells) other.ariaSort = null;
  head.ariaSort = ascending ? "ascending" : "descending";
  const compare = (a, b) => (isText ? collator.compare(a.textContent, b.textContent) : a.dataset.sort - b.dataset.sort);
  const rows = [...body.rows].sort((a, b) => compare(a.cells[head.cellIndex], b.cells[head.cellIndex]) * (ascending ? 1 : -1));
  body.append(...rows);
  enterAt(body, body.querySelector(".name"));
}

// enterAt makes one name the table's only stop for Tab, which would otherwise take hundreds of presses to pass.
function enterAt(body, entry) {
  for (const name of body.querySelectorAll(".name")) name.tabIndex = name === entry ? 0 : -1;
}

function neighbour(name, key) {
  const body = name.closest("tbody");
  const row = name.closest("tr");
  const inRow = [...row.querySelectorAll(".name")];
  const at = inRow.indexOf(name);
  const sameIn = (other) => other?.querySelectorAll(".name")[at] ?? other?.querySelector(".name");
  switch (key) {
    case "ArrowLeft": return inRow[at - 1];
    case "ArrowRight": return inRow[at + 1];
    case "ArrowUp": return sameIn(row.previousElementSibling);
    case "ArrowDown": return sameIn(row.nextElementSibling);
    case "Home": return sameIn(body.firstElementChild);
    case "End": return sameIn(body.lastElementChild);
  }
}

function show({ dataset }) {
  dialog.querySelector("#whole pre").textContent = dataset.whole;
  dialog.querySelector("#command pre").textContent = dataset.command;
  dialog.querySelector("#command").hidden = !dataset.command;
  dialog.querySelector("#escaped").hidden = !("escaped" in dataset);
  dialog.querySelector("#partial").hidden = !("partial" in dataset);
  dialog.querySelector("#whole .copy").hidden = "partial" in dataset;
  outcome.textContent = "";
  dialog.showModal();
}

// A page that comes over plain HTTP has no clipboard.
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text.textContent);
    outcome.textContent = "Copied.";
  } catch {
    getSelection().selectAllChildren(text);
    outcome.textContent = document.execCommand("copy") ? "Copied." : "Selected: copy it with the browser's own command.";
  }
}

function onKey(event) {
  const name = event.target.closest(".name");
  if (!name || event.ctrlKey || event.metaKey || event.altKey) return;
  const next = neighbour(name, event.key);
  if (next) next.focus();
  else if (event.key === "Enter" || event.key === " ") show(name);
  else return;
  event.preventDefault();
}

// An abridged name is of no use elsewhere, so copying one, selected or focused, gives all of it.
document.addEventListener("copy", (event) => {
  const selection = getSelection();
  const selected = selection.toString().trim();
  const isSelected = (name) => selection.containsNode(name, true) && name.closest("td").textContent.includes(selected) &&
    (selected === name.textContent.trim() || selected.includes("…"));
  const name = selected ? [...document.querySelectorAll(".name")].find(isSelected) : document.activeElement.closest(".name");
  if (!name) return;
  event.preventDefault();
  if ("partial" in name.dataset) show(name);
  else event.clipboardData.setData("text/plain", name.dataset.whole);
});

for (const head of document.querySelectorAll("th")) head.addEventListener("click", () => sortBy(head));
for (const body of document.querySelectorAll("tbody")) {
  enterAt(body, body.querySelector(".name"));
  body.addEventListener("keydown", onKey);
  body.addEventListener("focusin", (event) => enterAt(body, event.target));
  body.addEventListener("click", (event) => {
    const name = event.target.closest(".name");
    const endsDrag = name && !getSelection().isCollapsed && getSelection().containsNode(name, true);
    if (name && !endsDrag) show(name);
  });
}
for (const part of dialog.querySelectorAll(":scope > div")) {
  part.querySelector(".copy").addEventListener("click", () => copy(part.querySelector("pre")));
}
