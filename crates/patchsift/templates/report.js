"use strict";
const form = document.getElementById("filters");
const body = document.querySelector("tbody");
const rows = [...body.rows];
const texts = new Map(rows.map((row) => [row, row.textContent.toLowerCase()]));
const bars = document.querySelectorAll("#timeline button");
let release = null;

function filter() {
  const { text, confidence, status, count } = form.elements;
  const words = text.value.toLowerCase().split(" ");
  const allows = (select, value) => !select.value || select.value.split(" ").includes(value);
  for (const row of rows) {
    row.hidden = !(
      words.every((word) => texts.get(row).includes(word)) &&
      allows(confidence, row.dataset.confidence) &&
      allows(status, row.dataset.status) &&
      (release === null || row.dataset.release === release)
    );
  }
  count.value = rows.filter((row) => !row.hidden).length + " of " + rows.length;
}

function sort(button) {
  const key = button.dataset.sort;
  const header = button.parentElement;
  const first = key === "score" ? "descending" : "ascending";
  const flipped = first === "ascending" ? "descending" : "ascending";
  const direction = header.ariaSort === first ? flipped : first;
  for (const other of header.parentElement.cells) other.ariaSort = null;
  header.ariaSort = direction;
  const isText = key === "subject" || key === "status";
  const compare = (a, b) => (isText ? a.localeCompare(b) : Number(a) - Number(b) || 0);
  const sign = direction === "ascending" ? 1 : -1;
  rows.sort((a, b) => sign * compare(a.dataset[key], b.dataset[key]));
  rows.forEach((row) => body.append(row));
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
for (const button of document.querySelectorAll("[data-sort]")) {
  button.addEventListener("click", () => sort(button));
}
for (const bar of bars) {
  bar.addEventListener("click", () => {
    release = release === bar.dataset.release ? null : bar.dataset.release;
    bars.forEach((other) => (other.ariaPressed = other.dataset.release === release));
    filter();
  });
}
document.querySelector("details")?.setAttribute("open", "");
filter();
