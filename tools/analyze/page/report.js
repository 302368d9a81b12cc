// Names reach the page only through textContent and title, so they stay text.
"use strict";

const treemap = document.getElementById("treemap");
const measure = document.getElementById("measure");
const trail = [{ ...JSON.parse(document.getElementById("tree").textContent), name: "all keys" }];
const hues = [212, 28, 152, 280, 352, 188, 48, 240, 104, 320];
const headHeight = 24;
const inset = 3;

function element(tag, parent, text = "") {
  const made = parent.appendChild(document.createElement(tag));
  made.textContent = text;
  return made;
}

function bytes(n) {
  const unit = Math.floor(Math.log2(Math.max(n, 1)) / 10);
  const size = n / 1024 ** unit;
  return `${Number(size.toFixed(size < 100 ? 1 : 0))} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][unit]}`;
}

const count = (n) => n.toLocaleString("en");
const keys = (node) => `${node.approximate ? "≥" : ""}${count(node.keys)} ${node.keys === 1 ? "key" : "keys"}`;
const weight = (node) => node[measure.value];

// squarify fills a box with rows of tiles, ending each row when its tiles would get less square.
function squarify(nodes, { x, y, w, h }) {
  nodes = nodes.filter((node) => weight(node) > 0).sort((a, b) => weight(b) - weight(a));
  const scale = (w * h) / nodes.reduce((sum, node) => sum + weight(node), 0);
  const areas = nodes.map((node) => weight(node) * scale);
  const placed = [];
  for (let start = 0; start < nodes.length && w >= 1 && h >= 1; ) {
    const side = Math.min(w, h);
    const skew = (sum, last) => Math.max((side ** 2 * areas[start]) / sum ** 2, sum ** 2 / (side ** 2 * areas[last]));
    let end = start + 1;
    let sum = areas[start];
    while (end < nodes.length && skew(sum + areas[end], end) <= skew(sum, end - 1)) sum += areas[end++];
    const depth = sum / side;
    for (let along = 0; start < end; along += areas[start++] / depth) {
      const length = areas[start] / depth;
      placed.push([nodes[start], w >= h ? { x, y: y + along, w: depth, h: length } : { x: x + along, y, w: length, h: depth }]);
    }
    if (w >= h) [x, w] = [x + depth, w - depth];
    else [y, h] = [y + depth, h - depth];
  }
  return placed;
}

// drawTile leaves out of the label the prefix that the group around it shows.
function drawTile(parent, node, { x, y, w, h }, prefix = "") {
  const tile = element("div", parent);
  tile.className = "tile";
  Object.assign(tile.style, { left: `${x}px`, top: `${y}px`, width: `${w}px`, height: `${h}px` });
  tile.title = [
    node.name,
    `${keys(node)}, ${count(node.deadlines)} with a deadline`,
    `${bytes(node.serialized_bytes)} serialized`,
    `${bytes(node.cairn_bytes)} in Cairn, ${bytes(node.redis_bytes)} in Redis`,
  ].join("\n");
  if (w > 36 && h > 20) {
    const label = element("p", tile);
    element("b", label, node.name.slice(prefix.length) || node.name);
    if (measure.value !== "keys") element("span", label, bytes(weight(node)));
    element("span", label, keys(node));
  }
  return tile;
}

function drawGroup(tile, node, { w, h }) {
  tile.classList.add("group");
  onActivate(tile, () => zoom([...trail, node]));
  if (w < 60 || h < 2 * headHeight) return;
  tile.classList.add("open");
  const inside = { x: inset, y: headHeight, w: w - 2 * inset, h: h - headHeight - inset };
  for (const [child, box] of squarify(node.children, inside)) drawTile(tile, child, box, node.name);
}

function draw() {
  treemap.replaceChildren();
  const whole = { x: 0, y: 0, w: treemap.clientWidth, h: treemap.clientHeight };
  const nodes = trail.at(-1).children ?? [];
  for (const [node, box] of squarify(nodes, whole)) {
    const tile = drawTile(treemap, node, box);
    tile.style.setProperty("--hue", hues[nodes.indexOf(node) % hues.length]);
    if (node.children) drawGroup(tile, node, box);
  }
}

function zoom(path) {
  trail.splice(0, trail.length, ...path);
  const nav = document.getElementById("trail");
  nav.replaceChildren();
  trail.forEach((node, depth) => {
    const button = element("button", nav, node.name);
    button.disabled = depth === trail.length - 1;
    button.onclick = () => zoom(trail.slice(0, depth + 1));
  });
  draw();
}

function onActivate(target, act) {
  target.tabIndex = 0;
  target.onclick = act;
  target.onkeydown = (event) => event.key === "Enter" && act();
}

// sortBy starts with the largest number, or the first name.
function sortBy(head) {
  const body = head.closest("table").tBodies[0];
  const isText = head.classList.contains("text");
  const ascending = head.ariaSort ? head.ariaSort === "descending" : isText;
  for (const other of head.parentNode.cells) other.ariaSort = null;
  head.ariaSort = ascending ? "ascending" : "descending";
  const compare = (a, b) => (isText ? a.textContent.localeCompare(b.textContent) : a.dataset.sort - b.dataset.sort);
  const rows = [...body.rows].sort((a, b) => compare(a.cells[head.cellIndex], b.cells[head.cellIndex]) * (ascending ? 1 : -1));
  body.append(...rows);
}

for (const head of document.querySelectorAll("th")) onActivate(head, () => sortBy(head));
measure.onchange = window.onresize = draw;
zoom([...trail]);
