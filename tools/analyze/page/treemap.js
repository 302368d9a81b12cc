// Draws the patterns. Names reach the page only through textContent and attributes, so they stay text.

const treemap = document.getElementById("treemap");
const measure = document.getElementById("measure");
const detail = document.getElementById("detail");
const nav = document.getElementById("trail");
const root = JSON.parse(document.getElementById("tree").textContent);
const hues = [212, 28, 152, 280, 352, 188, 48, 240, 104, 320];
const headHeight = 24;
const inset = 3;
const characterWidth = 7.5;

// trail leads from the root to the group that fills the map, and tiles has the elements of that group's children.
let trail = [root];
const tiles = new Map();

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

function share(node) {
  const percent = (100 * weight(node)) / Math.max(weight(root), 1);
  if (percent > 0 && percent < 0.1) return "<0.1%";
  if (percent < 100 && percent > 99.9) return ">99.9%";
  return `${Number(percent.toFixed(1))}%`;
}

const describe = (node) => [
  node.name,
  `${share(node)} of the whole`,
  `${keys(node)}, ${count(node.deadlines)} with a deadline`,
  `${bytes(node.redis_bytes)} in Redis, ${bytes(node.cairn_bytes)} in Cairn, ${bytes(node.serialized_bytes)} serialized`,
];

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

function drawTile(parent, node, { x, y, w, h }) {
  const tile = element("div", parent);
  tile.className = "tile";
  Object.assign(tile.style, { left: `${x}px`, top: `${y}px`, width: `${w}px`, height: `${h}px` });
  tile.title = describe(node).join("\n");
  if (w > 36 && h > 20) {
    const label = element("p", tile);
    const fits = (node.label.length + 2) * characterWidth < w;
    element("b", label, fits ? node.label : (node.tail ?? node.label));
    element("span", label, measure.value === "keys" ? share(node) : `${share(node)} · ${bytes(weight(node))}`);
    element("span", label, keys(node));
  }
  return tile;
}

function drawGroup(tile, node, { w, h }) {
  tile.classList.add("group");
  tile.role = "button";
  tile.addEventListener("click", () => zoom([...trail, node]));
  tile.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    tile.click();
  });
  if (w < 60 || h < 2 * headHeight) return;
  tile.classList.add("open");
  const inside = { x: inset, y: headHeight, w: w - 2 * inset, h: h - headHeight - inset };
  for (const [child, box] of squarify(node.children, inside)) drawTile(tile, child, box);
}

// A phone has no tooltips, so the line under the map describes the tile that has the focus.
function showDetail(node) {
  detail.textContent = describe(node).join(" · ");
}

function draw() {
  const focused = [...tiles].find(([, tile]) => tile === document.activeElement)?.[0];
  treemap.replaceChildren();
  tiles.clear();
  const nodes = trail.at(-1).children;
  for (const [node, box] of squarify(nodes, { x: 0, y: 0, w: treemap.clientWidth, h: treemap.clientHeight })) {
    const tile = drawTile(treemap, node, box);
    tile.style.setProperty("--hue", hues[nodes.indexOf(node) % hues.length]);
    tile.tabIndex = 0;
    tile.role = "img";
    tile.ariaLabel = tile.title;
    tile.addEventListener("focus", () => showDetail(node));
    if (node.children) drawGroup(tile, node, box);
    tiles.set(node, tile);
  }
  if (tiles.size === 0) element("p", treemap, "These keys take no room by this measure.");
  showDetail(trail.at(-1));
  tiles.get(focused)?.focus({ preventScroll: true });
}

function drawTrail() {
  nav.replaceChildren();
  trail.forEach((node, depth) => {
    const button = element("button", nav, node.label);
    button.disabled = depth === trail.length - 1;
    button.addEventListener("click", () => zoom(trail.slice(0, depth + 1)));
  });
}

// zoom replaces the element that has the focus, so it hands that to the group that was left, or to the first tile.
function zoom(path) {
  const left = trail[path.length];
  trail = path;
  drawTrail();
  draw();
  (tiles.get(left) ?? tiles.values().next().value)?.focus();
  remember();
}

// The browser's history has the view, so that Back and a reload bring back the menu and the map together.
function remember() {
  const path = trail.slice(1).map((node) => node.name);
  history.replaceState({ measure: measure.value, path }, "");
}

function recall() {
  measure.value = history.state?.measure ?? "redis_bytes";
  trail = [root];
  for (const name of history.state?.path ?? []) {
    const group = trail.at(-1).children.find((node) => node.children && node.name === name);
    if (group) trail.push(group);
  }
  drawTrail();
  draw();
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && trail.length > 1 && !document.querySelector("dialog[open]")) zoom(trail.slice(0, -1));
});
measure.addEventListener("change", () => {
  draw();
  remember();
});
addEventListener("resize", draw);
addEventListener("pageshow", recall);
recall();
