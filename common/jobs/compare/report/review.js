// The list of files with its filter, the address, and the keys.

const checkboxes = {};

// Without case and accents, however those are encoded.
const folded = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const shownFiles = () => files.filter((file) => !file.item.hidden);

function thumbnailOf(file) {
  const [page] = file.pages;
  const kind = page?.shrink ? "thumbnail" : sidesOf(page).pop();
  if (!kind) return [];
  const image = make("img", { loading: "lazy", src: pictureOf(page, kind), alt: "", className: kind });
  image.onerror = () => image.replaceWith(make("small", { className: "absent" }, "picture missing"));
  return [image];
}

function listItem(file) {
  file.folded = folded(file.name);
  file.mark = make("span", {});
  showMark(file);
  const label = make("span", {},
    make("span", { className: "name" }, file.name),
    make("b", { className: file.status }, file.status),
    make("small", {}, ` ${summaryOf(file)}`),
    file.mark);
  const onclick = () => {
    goTo(file);
    scrollTo(0, 0);
  };
  file.button = make("button", { onclick, tabIndex: -1 }, ...thumbnailOf(file), label);
  file.item = make("li", {}, file.button);
  return file.item;
}

function statusFilter(status) {
  const number = files.filter((file) => file.status === status).length;
  const checked = status !== "equal" || number === files.length;
  checkboxes[status] = make("input", { type: "checkbox", checked, onchange: filter });
  return make("label", { className: status, hidden: !number },
    checkboxes[status], `${count(number)} ${status}`);
}

function matchingFiles() {
  const words = folded(byId("search").value).split(/\s+/);
  return files.filter((file) => words.every((word) => file.folded.includes(word)));
}

function filterList() {
  const matching = matchingFiles();
  const shown = new Set(matching.filter((file) => checkboxes[file.status].checked));
  for (const file of files) file.item.hidden = !shown.has(file);
  const hidden = matching.length - shown.size;
  const tellsOfHidden = hidden > 0 && (byId("search").value.trim() !== "" || !shown.size);
  const statuses = new Set(matching.filter((file) => !shown.has(file)).map((file) => file.status));
  byId("nothing").hidden = matching.length > 0 && !tellsOfHidden;
  byId("reveal").hidden = !tellsOfHidden;
  byId("nothing").firstChild.textContent = tellsOfHidden
    ? `${counted(hidden, `${[...statuses].join(" or ")} image`)} ${hidden === 1 ? "is" : "are"} hidden.`
    : "No image matches.";
}

function filter() {
  filterList();
  const shown = shownFiles();
  select(shown.includes(view.file) ? view.file : shown[0]);
  history.replaceState(null, "", addressOfView());
}

function reveal() {
  for (const file of matchingFiles()) checkboxes[file.status].checked = true;
  filter();
}

// Scrolls the list alone: on a phone, the page would leave the picture.
function keepInList(file) {
  const list = byId("files").getBoundingClientRect();
  const item = file.item.getBoundingClientRect();
  byId("files").scrollTop += Math.min(item.top - list.top, Math.max(item.bottom - list.bottom, 0));
}

function select(file, page) {
  const shown = shownFiles();
  const index = shown.indexOf(file);
  for (const each of [view.file, file].filter(Boolean)) {
    each.button.setAttribute("aria-current", each === file);
    each.button.tabIndex = each === file ? 0 : -1;
  }
  byId("place").textContent = `${count(index + 1)} of ${count(shown.length)}`;
  byId("previous").disabled = index < 1;
  byId("next").disabled = index + 1 === shown.length;
  if (!file || file !== view.file || page) showPage(file, page);
  decide(file, file?.decision ?? "seen");
  if (file) keepInList(file);
}

function addressOfView() {
  const page = view.page === view.file?.pages[0] ? "" : `&page=${view.page.page}`;
  return view.file ? `#${encodeURIComponent(view.file.name).replaceAll("%2F", "/")}${page}` : "#";
}

const focusFile = () => view.file?.button.focus({ preventScroll: true });

function goTo(file) {
  if (!file) return;
  select(file);
  focusFile();
  if (location.hash !== addressOfView()) history.pushState(null, "", addressOfView());
}

// The file in the address is shown even if the filter would hide it.
function followAddress() {
  const [name, number] = location.hash.slice(1).split("&page=");
  const wanted = new URLSearchParams(`name=${name.replaceAll("+", "%2B")}`).get("name");
  const file = files.find((each) => each.name === wanted);
  if (file) {
    checkboxes[file.status].checked = true;
    if (!matchingFiles().includes(file)) byId("search").value = "";
  }
  filterList();
  select(file ?? shownFiles()[0], file?.pages.find((page) => page.page === +number) ?? file?.pages[0]);
  focusFile();
}

function step(by) {
  const shown = shownFiles();
  goTo(shown[shown.indexOf(view.file) + by] ?? view.file);
}

function decideAndGoOn(decision) {
  decide(view.file, decision);
  step(1);
}

// Pages are parts of one file, so they add nothing to the history.
function withinFile(action) {
  const before = view.page;
  action();
  if (view.page !== before) history.replaceState(null, "", addressOfView());
}

function turnTo(index) {
  if (view.file?.pages[index]) withinFile(() => showPage(view.file, view.file.pages[index]));
}

const press = (id) => () => byId(id).click();
const chooseMode = (index) => () => byId("modes").children[index].click();
const KEYS = {
  ArrowDown: () => step(1), j: () => step(1), ArrowUp: () => step(-1), k: () => step(-1),
  a: press("accept"), r: press("reject"), u: () => decide(view.file, "seen"), y: press("copy"),
  c: press("to-change"), C: () => withinFile(() => visitChange(-1)),
  "[": () => turnTo(byId("page").selectedIndex - 1), "]": () => turnTo(byId("page").selectedIndex + 1),
  1: chooseMode(0), 2: chooseMode(1), 3: chooseMode(2),
  "+": press("zoom-in"), "=": press("zoom-in"), "-": press("zoom-out"), 0: press("fit"),
  "/": () => {
    byId("search").focus();
    byId("search").select();
  },
};
const FILTER_KEYS = {
  ArrowDown: KEYS.ArrowDown, ArrowUp: KEYS.ArrowUp,
  Enter: () => {
    if (!shownFiles().length) reveal();
    FILTER_KEYS.Escape();
  },
  Escape: () => {
    byId("search").blur();
    focusFile();
  },
};

function onKey(event) {
  const action = (event.target === byId("search") ? FILTER_KEYS : KEYS)[event.key];
  const choosesPage = event.target === byId("page") && event.key.startsWith("Arrow");
  if (!action || choosesPage || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

byId("previous").onclick = KEYS.ArrowUp;
byId("next").onclick = KEYS.ArrowDown;
byId("accept").onclick = () => decideAndGoOn("accepted");
byId("reject").onclick = () => decideAndGoOn("rejected");
byId("to-change").onclick = () => withinFile(() => visitChange(1));
byId("page").onchange = () => turnTo(byId("page").selectedIndex);
byId("reveal").onclick = reveal;
byId("search").oninput = filter;

addEventListener("load", () => {
  withStorage(loadDecisions);
  byId("roots").textContent = `Expected: ${results.expected}\nActual: ${results.actual}`;
  byId("statuses").append(...STATUSES.map(statusFilter));
  for (const file of files) byId("files").append(listItem(file));
  followAddress();
  addEventListener("keydown", onKey);
  addEventListener("popstate", followAddress);
});
