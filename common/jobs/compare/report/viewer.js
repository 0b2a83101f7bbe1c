// Shows one page of one file, and moves around in it.

const MAX_ZOOM = 64;
// A change is shown with this many pixels around it, and never enlarged more than this.
const CONTEXT = 40;
const CHANGE_ZOOM = 8;
const CAPTIONS = { expected: "Expected", actual: "Actual" };

// `x` and `y` are the place in the image that lies at the middle of each pane. `change` is the
// number of the one last visited, or -1. The view follows the pane's size while it is `fitted` to
// the page or `framed` around that change.
const view = {
  file: null, page: null, mode: "side", zoom: 1, x: 0, y: 0, change: -1, fitted: true, framed: false,
};

function legendOf(page) {
  return [
    "Red: differs.",
    page.forgiven_pixels > 0 && "Green: forgiven.",
    page.inserted_rows.length > 0 && "Yellow: inserted.",
    page.removed_rows.length > 0 && "Magenta: removed.",
    page.pixels < sizeOf(page).reduce((a, b) => a * b) && "Blue: ignored.",
  ].filter(Boolean).join(" ");
}

const notice = (text) => make("p", { className: "notice" }, text);

function layer(kind) {
  const caption = make("span", { className: "caption" }, CAPTIONS[kind] ?? legendOf(view.page));
  const element = make("div", { className: "layer" }, caption);
  if (kind !== "difference" && !view.page.views[kind]) {
    element.append(notice(`There is no ${kind} ${view.page[kind] ? "page" : "image"}.`));
    return element;
  }
  const source = pictureOf(view.page, kind);
  const image = make("img", { src: source, alt: kind, className: kind });
  image.onerror = () => image.replaceWith(
    notice(`The picture ${source} is missing. Keep its folder beside this page.`));
  element.prepend(image);
  if (kind === "difference") {
    const overview = make("img", { src: pictureOf(view.page, "overview"), alt: "", className: "overview" });
    overview.onerror = () => overview.remove();
    image.after(overview);
  }
  return element;
}

function pane(...kinds) {
  const element = make("div", { className: "pane" }, ...kinds.map(layer));
  element.append(...view.page.changes.map(() => make("div", { className: "bounds" })));
  if (kinds.length > 1) element.append(make("div", { className: "divider" }));
  element.addEventListener("wheel", onWheel, { passive: false });
  element.addEventListener("pointerdown", onPointerDown);
  element.addEventListener("pointermove", onPointerMove);
  for (const type of ["pointerup", "pointercancel"]) {
    element.addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
  return element;
}

function whyNoPicture() {
  if (!view.file) return "No file is selected.";
  if (view.file.status === "equal") return "The report keeps no pictures of equal images.";
  return view.page ? "Only the first 100 changed pages have pictures." : "This file cannot be shown.";
}

function buildPanes() {
  const sides = sidesOf(view.page);
  const possible = { side: true, slider: sides.length > 1, difference: view.page?.shrink > 0 };
  const mode = possible[view.mode] ? view.mode : "side";
  for (const button of byId("modes").children) {
    button.disabled = !possible[button.dataset.mode];
    button.setAttribute("aria-pressed", button.dataset.mode === mode);
  }
  byId("tools").hidden = !view.page;
  byId("split").hidden = mode !== "slider";
  const layers = { side: SIDES.map((side) => [side]), slider: [SIDES], difference: [["difference"]] };
  pointers.clear();
  byId("panes").replaceChildren(
    ...(sides.length ? layers[mode].map((kinds) => pane(...kinds)) : [notice(whyNoPicture())]));
  draw();
}

function showPage(file, page = file?.pages[0]) {
  if (file !== view.file) {
    const options = (file?.pages ?? []).map((each) => make("option", {}, `Page ${each.page}`));
    byId("page").replaceChildren(...options);
    byId("page").hidden = !(file?.pages.length > 1);
  }
  Object.assign(view, { file, page, fitted: true, change: -1 });
  byId("page").selectedIndex = file?.pages.indexOf(page) ?? -1;
  byId("name").textContent = file?.name ?? "";
  byId("facts").replaceChildren(...(file ? factsOf(file, page) : []));
  byId("position").textContent = "";
  byId("to-change").disabled = !(page?.changes.length || file?.pages.length > 1);
  buildPanes();
}

function frame([x, y, width, height], margin, most) {
  const { clientWidth, clientHeight } = byId("panes").firstChild;
  const filling = Math.min(clientWidth / (width + 2 * margin), clientHeight / (height + 2 * margin));
  view.zoom = Math.min(0.97 * filling, most);
  view.x = x + width / 2;
  view.y = y + height / 2;
}

function draw() {
  const page = view.page;
  const sizes = sidesOf(page).map((side) => sizeOf(page, side));
  const changes = page?.changes.length;
  byId("change").textContent =
    !changes ? "" : view.change < 0 ? counted(changes, "change") : `${view.change + 1} of ${count(changes)}`;
  if (!sizes.length) return;
  const largest = (axis) => Math.max(...sizes.map((size) => size[axis]));
  if (view.fitted) frame([0, 0, largest(0), largest(1)], 0, MAX_ZOOM / 2);
  else if (view.framed) frame(page.changes[view.change], CONTEXT, CHANGE_ZOOM);

  const { clientWidth, clientHeight } = byId("panes").firstChild;
  const place = ({ style }, [x, y, width, height]) => {
    style.left = `${Math.round(clientWidth / 2 + (x - view.x) * view.zoom)}px`;
    style.top = `${Math.round(clientHeight / 2 + (y - view.y) * view.zoom)}px`;
    style.width = `${width * view.zoom}px`;
    style.height = `${height * view.zoom}px`;
  };
  for (const image of byId("panes").querySelectorAll("img")) {
    const isOverview = image.classList.contains("overview");
    const unit = isOverview ? page.shrink : 1;
    // A browser's own shrinking averages a lone red pixel away, so the overview puts it back.
    image.hidden = isOverview && (view.zoom > 0.75 || (view.zoom * unit > 4 && !view.fitted));
    image.classList.toggle("enlarged", view.zoom * unit >= (isOverview ? 1 : 2));
    place(image, [0, 0, ...sizeOf(page, image.alt).map((side) => Math.ceil(side / unit) * unit)]);
  }
  for (const each of byId("panes").children) {
    each.querySelectorAll(".bounds").forEach((box, number) => {
      box.classList.toggle("current", number === view.change);
      place(box, page.changes[number]);
    });
  }
  byId("panes").style.setProperty("--split", `${byId("split").value}%`);
  byId("zoom").textContent = `${+(100 * view.zoom).toPrecision(view.zoom < 1 ? 2 : 4)}%`;
}

// Goes through the changes of each page in turn, and then starts again.
function visitChange(by) {
  const pages = view.file?.pages ?? [];
  if (!pages.length) return;
  let change = view.change < 0 && by < 0 ? view.page.changes.length - 1 : view.change + by;
  if (!view.page.changes[change]) {
    showPage(view.file, pages.at((pages.indexOf(view.page) + by) % pages.length));
    change = by > 0 ? 0 : view.page.changes.length - 1;
  }
  if (view.page.changes[change]) Object.assign(view, { change, fitted: false, framed: true });
  draw();
}

// The place in the image that is at `from`, measured from the middle of the pane, goes to `to`.
function moveView(wanted, from = [0, 0], to = from) {
  const zoom = Math.min(Math.max(wanted, 1e-3), MAX_ZOOM);
  view.x += from[0] / view.zoom - to[0] / zoom;
  view.y += from[1] / view.zoom - to[1] / zoom;
  Object.assign(view, { zoom, fitted: false, framed: false });
  draw();
}

function fromMiddle(event) {
  const box = event.currentTarget.getBoundingClientRect();
  return [event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2];
}

function onWheel(event) {
  event.preventDefault();
  moveView(view.zoom * 2 ** (-event.deltaY / (event.deltaMode ? 10 : 300)), fromMiddle(event));
}

// Where each finger, or the pressed mouse, was last.
const pointers = new Map();
let dragsDivider = false;

function onPointerDown(event) {
  event.currentTarget.setPointerCapture(event.pointerId);
  dragsDivider = !pointers.size && event.target.className === "divider";
  pointers.set(event.pointerId, fromMiddle(event));
}

function grip() {
  const [a, b = a] = pointers.values();
  const middle = [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
  return { middle, spread: Math.hypot(a[0] - b[0], a[1] - b[1]) || 1 };
}

function onPointerMove(event) {
  const [dx, dy] = fromMiddle(event);
  if (pointers.has(event.pointerId)) {
    const before = grip();
    pointers.set(event.pointerId, [dx, dy]);
    const after = grip();
    if (dragsDivider) {
      byId("split").value = 50 + (100 * dx) / event.currentTarget.clientWidth;
      draw();
    } else {
      moveView((view.zoom * after.spread) / before.spread, before.middle, after.middle);
    }
  }
  const [x, y] = [view.x + dx / view.zoom, view.y + dy / view.zoom].map(Math.floor);
  byId("position").textContent = `x ${x}, y ${y}`;
}

for (const button of byId("modes").children) {
  button.onclick = () => {
    view.mode = button.dataset.mode;
    buildPanes();
  };
}
byId("zoom-in").onclick = () => moveView(2 ** (Math.floor(Math.log2(view.zoom)) + 1));
byId("zoom-out").onclick = () => moveView(2 ** (Math.ceil(Math.log2(view.zoom)) - 1));
byId("actual-size").onclick = () => moveView(1);
byId("fit").onclick = () => {
  view.fitted = true;
  draw();
};
byId("split").oninput = draw;
new ResizeObserver(draw).observe(byId("panes"));
