"use strict";

const STATUSES = ["changed", "new", "missing", "error", "equal"];
const MAX_ZOOM = 64;
const CAPTIONS = {
  expected: "Expected",
  actual: "Actual",
  difference: "Red: differs. Green: anti-aliased. Blue: ignored.",
};

const byId = (id) => document.getElementById(id);
const results = JSON.parse(byId("results").textContent);
const files = results.files
  .map((file, index) => ({ ...file, index }))
  .sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));
const shownStatuses = new Set();

// `x` and `y` are the place in the image that lies at the middle of each pane.
const view = { file: null, mode: "side", zoom: 1, x: 0, y: 0, fitted: true };

// Children that are strings become text, never markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const pictureOf = (file, kind) => `${results.pictures}/${file.index}-${kind}.png`;
const sidesOf = (file) => ["expected", "actual"].filter((side) => file.views[side]);
const count = (number) => number.toLocaleString("en");
const brief = (value) => (typeof value === "number" ? String(+value.toPrecision(5)) : value);

function listItem(file) {
  const pixels = file.differing_pixels;
  const detail = file.rmse !== null && pixels ? ` ${count(pixels)} pixel${pixels > 1 ? "s" : ""}` : "";
  const label = make("span", {},
    make("span", { className: "name" }, file.name),
    make("b", { className: file.status }, file.status),
    make("small", {}, detail));
  file.button = make("button", { onclick: () => select(file) }, label);
  const kind = file.shrink ? "thumbnail" : sidesOf(file).pop();
  if (kind) {
    const className = file.shrink ? "pooled" : "";
    file.button.prepend(make("img", { loading: "lazy", src: pictureOf(file, kind), alt: "", className }));
  }
  return make("li", {}, file.button);
}

function statusFilter(status) {
  const total = files.filter((file) => file.status === status).length;
  const checked = status !== "equal" || total === files.length;
  if (checked) shownStatuses.add(status);
  const onchange = (event) => {
    shownStatuses[event.target.checked ? "add" : "delete"](status);
    filter();
  };
  return make("label", { className: status, hidden: !total },
    make("input", { type: "checkbox", checked, onchange }), `${count(total)} ${status}`);
}

const shownFiles = () => files.filter((file) => !file.button.parentNode.hidden);

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  for (const file of files) {
    const matches = words.every((word) => file.name.toLowerCase().includes(word));
    file.button.parentNode.hidden = !(matches && shownStatuses.has(file.status));
  }
  const shown = shownFiles();
  byId("nothing").hidden = shown.length > 0;
  if (shown.length && !shown.includes(view.file)) select(shown[0]);
}

function factsOf(file) {
  const describe = (side) =>
    side?.width && `${side.width} \u00d7 ${side.height}, ${side.channels} \u00d7 ${side.type}`;
  const [expected, actual] = [file.expected, file.actual].map(describe);
  const share = +((100 * file.differing_pixels) / (file.pixels || 1)).toPrecision(3);
  const measured = file.rmse !== null;
  return [
    ["Status", make("b", { className: file.status }, file.status)],
    ["Reason", file.reason],
    ["Differing pixels", measured && `${count(file.differing_pixels)} (${share}%)`],
    ["Anti-aliased", file.antialiased_pixels && count(file.antialiased_pixels)],
    ["Largest difference", measured && brief(file.max_difference)],
    ["RMSE", measured && brief(file.rmse)],
    ["PSNR", file.psnr !== null && `${brief(file.psnr)} dB`],
    ["Bounds (x, y, w, h)", measured && file.bounds?.join(", ")],
    ["Page shown", file.page !== null && Math.max(file.expected.pages, file.actual.pages) > 1 && `${file.page}`],
    [expected === actual ? "Both" : "Expected", expected],
    ["Actual", expected !== actual && actual],
    ["Contrast", file.stretched && "stretched for display"],
  ].filter(([, value]) => value);
}

function select(file) {
  view.file?.button.removeAttribute("aria-current");
  view.file = file;
  view.fitted = true;
  byId("position").textContent = "";
  file.button.setAttribute("aria-current", "true");
  file.button.scrollIntoView({ block: "nearest" });
  byId("name").textContent = file.name;
  byId("facts").replaceChildren(
    ...factsOf(file).map(([term, value]) => make("div", {}, make("dt", {}, term), make("dd", {}, value))));
  buildPanes();
}

function layer(kind) {
  const image = make("img", { alt: kind });
  image.dataset.kind = kind;
  return make("div", { className: "layer" }, image, make("span", { className: "caption" }, CAPTIONS[kind]));
}

function pane(...kinds) {
  const element = make("div", { className: "pane" }, ...kinds.map(layer));
  const { shrink, bounds, expected } = view.file;
  if (shrink && bounds[2] * bounds[3] < expected.width * expected.height) {
    element.append(make("div", { className: "bounds" }));
  }
  if (kinds.length > 1) element.append(make("div", { className: "divider" }));
  element.addEventListener("wheel", onWheel, { passive: false });
  element.addEventListener("pointerdown", onPointerDown);
  element.addEventListener("pointermove", onPointerMove);
  return element;
}

function buildPanes() {
  const sides = sidesOf(view.file);
  const possible = { side: true, slider: sides.length > 1, difference: view.file.shrink > 0 };
  const mode = possible[view.mode] ? view.mode : "side";
  for (const button of byId("modes").children) {
    button.disabled = !possible[button.dataset.mode];
    button.setAttribute("aria-pressed", button.dataset.mode === mode);
  }
  byId("to-change").disabled = !possible.difference;
  byId("tools").hidden = !sides.length;
  byId("split").hidden = mode !== "slider";
  const layers = { side: sides.map((side) => [side]), slider: [sides], difference: [["difference"]] };
  byId("panes").replaceChildren(...layers[mode].map((kinds) => pane(...kinds)));
  draw();
}

function frame([x, y, width, height], margin) {
  const { clientWidth, clientHeight } = byId("panes").firstChild;
  view.zoom = Math.min(margin * clientWidth / width, margin * clientHeight / height, MAX_ZOOM / 2);
  view.x = x + width / 2;
  view.y = y + height / 2;
}

function place(element, [x, y, width, height]) {
  const { clientWidth, clientHeight } = element.parentNode;
  element.style.left = `${Math.round(clientWidth / 2 + (x - view.x) * view.zoom)}px`;
  element.style.top = `${Math.round(clientHeight / 2 + (y - view.y) * view.zoom)}px`;
  element.style.width = `${width * view.zoom}px`;
  element.style.height = `${height * view.zoom}px`;
}

function draw() {
  const file = view.file;
  const sides = sidesOf(file).map((side) => file[side]);
  if (!sides.length) return;
  if (view.fitted) {
    const largest = (key) => Math.max(...sides.map((side) => side[key]));
    frame([0, 0, largest("width"), largest("height")], 0.97);
  }
  for (const image of byId("panes").querySelectorAll("img")) {
    const kind = image.dataset.kind;
    const { width, height } = file[kind] ?? file.expected;
    // A browser's own shrinking would average a lone pixel away; the overview is max-pooled.
    const pooled = kind === "difference" && view.zoom < 1;
    const unit = pooled ? file.shrink : 1;
    const source = pictureOf(file, pooled ? "overview" : kind);
    if (image.getAttribute("src") !== source) image.src = source;
    image.classList.toggle("enlarged", view.zoom * unit >= 1);
    place(image, [0, 0, Math.ceil(width / unit) * unit, Math.ceil(height / unit) * unit]);
  }
  for (const box of byId("panes").querySelectorAll(".bounds")) place(box, file.bounds);
  byId("panes").style.setProperty("--split", `${byId("split").value}%`);
  byId("zoom").textContent = `${+(100 * view.zoom).toPrecision(view.zoom < 1 ? 2 : 4)}%`;
}

// The place in the image that is (dx, dy) from the middle of the pane stays where it is.
function zoomTo(wanted, dx = 0, dy = 0) {
  const zoom = Math.min(Math.max(wanted, 1e-3), MAX_ZOOM);
  view.x += dx / view.zoom - dx / zoom;
  view.y += dy / view.zoom - dy / zoom;
  Object.assign(view, { zoom, fitted: false });
  draw();
}

function fromMiddle(event) {
  const box = event.currentTarget.getBoundingClientRect();
  return [event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2];
}

function onWheel(event) {
  event.preventDefault();
  zoomTo(view.zoom * 2 ** (-event.deltaY / (event.deltaMode ? 10 : 300)), ...fromMiddle(event));
}

let drag = null;

function onPointerDown(event) {
  event.currentTarget.setPointerCapture(event.pointerId);
  drag = { divider: event.target.className === "divider", from: fromMiddle(event) };
}

function onPointerMove(event) {
  const [dx, dy] = fromMiddle(event);
  if (event.currentTarget.hasPointerCapture(event.pointerId)) {
    if (drag.divider) {
      byId("split").value = 50 + (100 * dx) / event.currentTarget.clientWidth;
    } else {
      view.x -= (dx - drag.from[0]) / view.zoom;
      view.y -= (dy - drag.from[1]) / view.zoom;
      view.fitted = false;
    }
    drag.from = [dx, dy];
    draw();
  }
  const [x, y] = [view.x + dx / view.zoom, view.y + dy / view.zoom].map(Math.floor);
  byId("position").textContent = `x ${x}, y ${y}`;
}

function step(by) {
  const shown = shownFiles();
  const next = shown[shown.indexOf(view.file) + by];
  if (next) select(next);
}

function onKey(event) {
  const press = (id) => () => byId(id).click();
  const mode = (index) => () => byId("modes").children[index].click();
  const action = {
    ArrowDown: () => step(1), ArrowUp: () => step(-1), 1: mode(0), 2: mode(1), 3: mode(2),
    "+": press("zoom-in"), "-": press("zoom-out"), 0: press("fit"), c: press("to-change"),
  }[event.key];
  const typing = event.target === byId("search") && event.key.length === 1;
  if (!action || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

for (const button of byId("modes").children) {
  button.onclick = () => {
    view.mode = button.dataset.mode;
    buildPanes();
  };
}
byId("zoom-in").onclick = () => zoomTo(2 ** (Math.floor(Math.log2(view.zoom)) + 1));
byId("zoom-out").onclick = () => zoomTo(2 ** (Math.ceil(Math.log2(view.zoom)) - 1));
byId("actual-size").onclick = () => zoomTo(1);
byId("fit").onclick = () => {
  view.fitted = true;
  draw();
};
byId("to-change").onclick = () => {
  frame(view.file.bounds, 0.7);
  zoomTo(view.zoom);
};
byId("split").oninput = draw;
byId("search").oninput = filter;
addEventListener("resize", draw);
addEventListener("keydown", onKey);

byId("roots").textContent = `Expected: ${results.expected}\nActual: ${results.actual}`;
byId("statuses").append(...STATUSES.map(statusFilter));
for (const file of files) byId("files").append(listItem(file));
filter();
