// The queue, its filters, and verdicts by keyboard.
import { chart } from "./chart.js";
import { detail } from "./detail.js";
import { counted, element } from "./element.js";

const VERDICTS = { fix: "security fix", other: "not a fix", unsure: "unsure" };
const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((one) => [one.id, one]));

let findings = [];
let selected = null;
let next = null;
let evidenceShown = 0;
// Each finding that was changed, with what it had before.
const undoable = [];

async function call(path, options) {
  // `location.origin` has no password, which fetch would refuse.
  const response = await fetch(new URL(`api/${path}`, location.origin + location.pathname), options);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function say(text, hasFailed = false) {
  ui.status.value = text;
  ui.status.classList.toggle("failed", hasFailed);
}

// One action at a time, so that quick keys land on the findings that they were meant for.
// After a failure the keys typed ahead are dropped, since they were meant for later ones.
let lastAction = Promise.resolve();
let failures = 0;
function act(action) {
  const failuresBefore = failures;
  lastAction = lastAction
    .then(() => failures === failuresBefore && action())
    .catch((error) => {
      failures += 1;
      say(`Not done: ${error.message}`, true);
    });
}

const filters = () => new URLSearchParams([...new FormData(ui.filters)].filter(([, value]) => value));
const place = (finding) => findings.findIndex(({ id }) => id === finding?.id);

function drawQueue() {
  const item = (finding) => {
    const name = finding.repository.replace(/\.git$/, "").split(/[/:\\]/).slice(-2).join("/");
    const facts = [name, finding.date.slice(0, 10), finding.weakness, finding.note && `“${finding.note}”`];
    return element("li", { role: "option", ariaSelected: String(finding === selected), onclick: () => act(() => select(finding)) },
      element("b", { className: finding.confidence }, finding.score.toFixed(2)),
      element("span", { title: finding.subject }, finding.subject || "(no message)"),
      element("span", { className: finding.verdict ? `status ${finding.verdict}` : "" }, VERDICTS[finding.verdict]),
      element("small", {}, facts.filter(Boolean).join(" · ")));
  };
  ui.queue.replaceChildren(...findings.map(item));
  ui.queue.children[place(selected)]?.scrollIntoView({ block: "nearest" });
  ui.more.hidden = !next;
  ui.empty.hidden = findings.length > 0;
  ui.undo.disabled = undoable.length === 0;
  for (const button of ui.actions.querySelectorAll("[data-verdict]")) {
    button.ariaPressed = String(button.dataset.verdict === selected?.verdict);
  }
}

async function select(finding) {
  const full = finding && (await call(`findings/${finding.id}`));
  selected = finding ? Object.assign(finding, { verdict: full.verdict, note: full.note }) : null;
  ui.reading.hidden = !selected;
  if (selected) {
    ui.detail.replaceChildren(...detail(full));
    ui.detail.scrollTop = evidenceShown = 0;
    ui.note.value = selected.note;
  }
  drawQueue();
}

async function loadPage() {
  const page = await call(`findings?${filters()}${next ? `&after=${next}` : ""}`);
  findings.push(...page.findings.filter((finding) => place(finding) < 0));
  next = page.next;
  drawQueue();
}

async function loadTotals() {
  const repositories = await call("repositories");
  const total = (key) => repositories.reduce((sum, one) => sum + one[key], 0);
  ui.totals.textContent = `${total("open").toLocaleString("en")} open of ${counted(total("findings"), "finding")} among ${counted(total("commits"), "commit")} in ${counted(repositories.length, "repository", "repositories")}`;
  ui.empty.textContent = repositories.length > 0 ? "No finding matches these filters." : "Nothing is watched yet: run `patchsift watch add URL`, then `patchsift watch run`.";
  // An empty queue must not pass for an all-clear.
  const behind = repositories.filter((one) => one.error || !one.updated);
  ui.behind.hidden = behind.length === 0;
  ui.behind.firstChild.textContent = `Not up to date: ${counted(behind.length, "repository", "repositories")}`;
  ui.behind.lastChild.replaceChildren(...behind.map((one) => element("li", {}, one.error ?? `${one.name}: not scanned yet`)));
  return repositories;
}

async function reload() {
  history.replaceState(null, "", `#${filters()}`);
  [findings, next] = [[], null];
  await loadPage();
  await select(findings[0]);
  ui.chart.replaceChildren(...chart(await call(`timeline?${filters()}`)));
}

async function move(step) {
  if (next && place(selected) + step >= findings.length) await loadPage();
  await select(findings[place(selected) + step] ?? selected);
}

async function save(finding, change) {
  const { before, ...decision } = await call(`findings/${finding.id}`, { method: "PATCH", body: JSON.stringify(change) });
  Object.assign(finding, decision);
  loadTotals().catch((error) => say(error.message, true));
  return Object.fromEntries(Object.keys(change).map((key) => [key, before[key]]));
}

async function decide(change, words) {
  if (!selected) return;
  undoable.push([selected, await save(selected, change)]);
  say(`Saved ${selected.commit.slice(0, 10)}: ${words}.`);
  drawQueue();
  if (change.verdict) await move(1);
}

async function undo() {
  if (undoable.length === 0) return;
  const [finding, before] = undoable.at(-1);
  await save(finding, before);
  undoable.pop();
  say(`Undid the change to ${finding.commit.slice(0, 10)}.`);
  if (place(finding) < 0) findings.unshift(finding);
  await select(findings[place(finding)]);
}

const judge = (verdict) => decide({ verdict }, VERDICTS[verdict] ?? "no verdict");

function showEvidence() {
  const lines = ui.detail.querySelectorAll(".evidence");
  lines[evidenceShown++ % lines.length]?.scrollIntoView({ block: "center" });
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  f: () => judge("fix"),
  x: () => judge("other"),
  s: () => judge("unsure"),
  c: () => judge(null),
  u: undo,
  e: showEvidence,
};
const FIELDS = { n: ui.note, "/": ui.filters.text };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape" && event.target === ui.note) ui.note.value = selected.note;
    if (event.key === "Escape" || event.key === "Enter") event.target.blur();
  } else if (Object.hasOwn(FIELDS, event.key)) {
    event.preventDefault();
    FIELDS[event.key].focus();
  } else if (Object.hasOwn(KEYS, event.key) && !(event.repeat && "fxscu".includes(event.key))) {
    act(KEYS[event.key]);
  }
});
ui.note.addEventListener("change", () => {
  const note = ui.note.value;
  act(() => note !== selected?.note && decide({ note }, "note"));
});
ui.actions.addEventListener("click", ({ target }) => {
  const verdict = target.closest("[data-verdict]")?.dataset.verdict;
  if (verdict) act(() => judge(verdict));
});
ui.undo.addEventListener("click", () => act(undo));
ui.more.addEventListener("click", () => act(() => next && loadPage()));
ui.filters.addEventListener("submit", (event) => event.preventDefault());
ui.filters.addEventListener("change", ({ target }) => {
  target.blur();
  act(reload);
});

act(async () => {
  for (const { id, name } of await loadTotals()) ui.filters.repository.add(new Option(name, id));
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
    const field = ui.filters.elements.namedItem(name);
    if (field) field.value = value;
  }
  await reload();
});
