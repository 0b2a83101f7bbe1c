// What the reviewer has seen, accepted and rejected, and the command that follows from it.

const STORAGE_KEY = `pixtally review of ${location.pathname}`;
const MARKS = { seen: "seen", accepted: "\u2713 accepted", rejected: "\u2717 rejected" };

const canDecide = (file) => ["changed", "new", "missing"].includes(file?.status);
const reviewed = files.filter(canDecide);

// A browser may refuse storage, and decisions then last until the page is left.
function loadDecisions() {
  try {
    const stored = new Map(JSON.parse(localStorage.getItem(STORAGE_KEY)));
    for (const file of reviewed) {
      const [stamp, decision] = stored.get(file.name) ?? [];
      if (stamp === file.stamp) file.decision = decision;
    }
  } catch (error) {
    console.info(error);
  }
}

function saveDecisions() {
  const stored = reviewed.filter((file) => file.decision).map((file) => [file.name, [file.stamp, file.decision]]);
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(stored));
  } catch (error) {
    console.info(error);
  }
}

function commandFor(accepted) {
  if (!results.command || !accepted.length) return "";
  const prunes = accepted.some((file) => file.status === "missing");
  return [results.command, prunes && "--prune", ...accepted.map((file) => file.selector)].filter(Boolean).join(" ");
}

function showMark(file) {
  Object.assign(file.mark, { className: `mark ${file.decision ?? ""}`, textContent: MARKS[file.decision] ?? "" });
}

function showDecisions() {
  const [accepted, rejected] = ["accepted", "rejected"].map((kind) => reviewed.filter((file) => file.decision === kind));
  const left = reviewed.length - accepted.length - rejected.length;
  byId("outcome").hidden = !reviewed.length;
  byId("progress").textContent = `${count(accepted.length)} accepted, ${count(rejected.length)} rejected, ${count(left)} left`;
  byId("command").value = commandFor(accepted);
  byId("command").placeholder = results.command
    ? "The command that takes over what you accept appears here."
    : "A pipe or a single page cannot be copied, so there is no command.";
  Object.assign(byId("copy"), { disabled: !byId("command").value, textContent: "Copy command" });
  for (const [id, decision] of [["accept", "accepted"], ["reject", "rejected"]]) {
    byId(id).disabled = !canDecide(view.file);
    byId(id).setAttribute("aria-pressed", view.file?.decision === decision);
  }
}

function decide(file, decision) {
  if (canDecide(file) && file.decision !== decision) {
    file.decision = decision;
    showMark(file);
    saveDecisions();
  }
  showDecisions();
}

// The clipboard's own interface is absent from pages that are served over plain HTTP.
byId("copy").onclick = () => {
  const focused = document.activeElement;
  byId("command").focus({ preventScroll: true });
  byId("command").select();
  if (!document.execCommand("copy")) return;
  byId("copy").textContent = "Copied";
  focused.focus({ preventScroll: true });
};
