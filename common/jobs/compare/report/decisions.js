// What the reviewer has seen, accepted and rejected, and the command that follows from it.

const MARKS = { seen: "seen", accepted: "\u2713 accepted", rejected: "\u2717 rejected" };

const canDecide = (file) => ["changed", "new", "missing"].includes(file?.status);
const reviewed = files.filter(canDecide);

// Each file has its own key, so two tabs cannot undo each other's work.
const keyOf = (file) => `pixtally review of ${location.pathname}: ${file.name}`;

// A browser may refuse storage, and decisions then last until the page is left.
function withStorage(work) {
  try {
    work(localStorage);
  } catch (error) {
    console.info(error);
  }
}

function loadDecisions(storage) {
  for (const file of reviewed) {
    const [stamp, decision] = JSON.parse(storage.getItem(keyOf(file))) ?? [];
    if (stamp === file.stamp) file.decision = decision;
  }
}

function commandFor(accepted) {
  if (!results.command || !accepted.length) return "";
  const prunes = accepted.some((file) => file.status === "missing");
  const selectors = accepted.map((file) => file.selector);
  return [results.command, prunes && "--prune", ...selectors].filter(Boolean).join(" ");
}

function showMark(file) {
  file.mark.className = `mark ${file.decision ?? ""}`;
  file.mark.textContent = MARKS[file.decision] ?? "";
}

function showDecisions() {
  const accepted = reviewed.filter((file) => file.decision === "accepted");
  const rejected = reviewed.filter((file) => file.decision === "rejected");
  const left = reviewed.length - accepted.length - rejected.length;
  byId("outcome").hidden = !reviewed.length;
  byId("progress").textContent =
    `${count(accepted.length)} accepted, ${count(rejected.length)} rejected, ${count(left)} left`;
  byId("command").value = commandFor(accepted);
  byId("command").placeholder = results.command
    ? "The command that takes over what you accept appears here."
    : "A pipe or a single page cannot be copied, so there is no command.";
  Object.assign(byId("copy"), { disabled: !byId("command").value, textContent: "Copy" });
  for (const [id, decision] of [["accept", "accepted"], ["reject", "rejected"]]) {
    byId(id).disabled = !canDecide(view.file);
    byId(id).setAttribute("aria-pressed", view.file?.decision === decision);
  }
}

function decide(file, decision) {
  if (canDecide(file) && file.decision !== decision) {
    file.decision = decision;
    showMark(file);
    withStorage((storage) => storage.setItem(keyOf(file), JSON.stringify([file.stamp, decision])));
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
