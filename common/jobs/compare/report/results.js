// The results, and the words for them.

const STATUSES = ["changed", "new", "missing", "error", "equal"];
const SIDES = ["expected", "actual"];

const byId = (id) => document.getElementById(id);
const results = JSON.parse(byId("results").textContent);
const files = results.files.sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));

// Children that are strings become text, never markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const pictureOf = (page, kind) => `${page.pictures}${kind}.png`;
const sidesOf = (page) => SIDES.filter((side) => page?.views[side]);
const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const brief = (value) => (typeof value === "number" ? String(+value.toPrecision(5)) : value);
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const rowsIn = (hunks) => total(hunks.map(([, rows]) => rows));
const pageCount = (page) => Math.max(...SIDES.map((side) => page[side]?.pages ?? 0));

// Aligned pages are drawn with gaps for the rows that they lack.
function sizeOf(page, kind) {
  if (!page.shrink) return [page[kind].width, page[kind].height];
  return [page.actual.width, page.actual.height + rowsIn(page.removed_rows)];
}

function summaryOf(file) {
  const [page] = file.pages;
  if (file.status !== "changed" || !page) return "";
  if (file.pages.length > 1) return counted(file.pages.length, "page");
  if (page.rmse === null) return "in size or form";
  return page.differing_pixels ? counted(page.differing_pixels, "pixel") : "in its profile";
}

function pageFacts(page) {
  const describe = (side) =>
    side?.width && `${side.width} \u00d7 ${side.height}, ${side.channels} \u00d7 ${side.type}`;
  const [expected, actual] = SIDES.map((side) => describe(page[side]));
  const share = +((100 * page.differing_pixels) / (page.pixels || 1)).toPrecision(3);
  const measured = page.rmse !== null;
  return [
    ["Page", pageCount(page) > 1 && `${page.page ?? 0} (of 0 to ${pageCount(page) - 1})`],
    ["Rows inserted", rowsIn(page.inserted_rows)],
    ["Rows removed", rowsIn(page.removed_rows)],
    ["Differing pixels", (measured || page.shrink) && `${count(page.differing_pixels)} (${share}%)`],
    ["Forgiven", page.forgiven_pixels && count(page.forgiven_pixels)],
    ["Largest difference", measured && brief(page.max_difference)],
    ["RMSE", measured && brief(page.rmse)],
    ["PSNR", page.psnr !== null && `${brief(page.psnr)} dB`],
    [expected === actual ? "Both" : "Expected", expected],
    ["Actual", expected !== actual && actual],
    ["Contrast", page.stretched && "stretched for display"],
  ];
}

function factsOf(file, page) {
  const facts = [
    ["Status", make("b", { className: file.status }, file.status)],
    ["Reason", page?.reason ?? (page?.shrink ? null : file.reason)],
    ...(page ? pageFacts(page) : []),
  ];
  return facts
    .filter(([, value]) => value)
    .map(([term, value]) => make("div", {}, make("dt", {}, term), make("dd", {}, value)));
}
