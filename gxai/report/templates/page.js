"use strict";

function sortBy(header) {
  const descending = header.getAttribute("aria-sort") === "ascending";
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const body = header.closest("table").tBodies[0];
  const rows = [...body.rows].map((row) => [row.cells[header.cellIndex].textContent, row]);
  const numeric = rows.every(([text]) => !Number.isNaN(Number(text)));
  rows.sort(([a], [b]) => {
    if (a === "" || b === "") return (a === "") - (b === ""); // blanks stay last
    const order = numeric ? a - b : a.localeCompare(b, "en", { numeric: true });
    return descending ? -order : order;
  });
  body.append(...rows.map(([, row]) => row));
}

const words = (text) => text.toLowerCase().split(/[^\p{L}\p{N}]+/u).filter(Boolean);
const MOST_FOUND = 30;

// Every word must be in the name, whatever stands between them. The closest names come first.
function matching(names, wanted) {
  const exact = wanted.join("");
  const found = names.flatMap((name, at) => {
    const joined = words(name).join("");
    return wanted.every((word) => joined.includes(word)) ? [[joined.length - exact.length, at + 1]] : [];
  });
  return found.sort((a, b) => a[0] - b[0]).map(([, number]) => number);
}

function placeIn(list, number) {
  const at = list.order.findIndex((each) => Math.abs(each) === number);
  if (at < 0) {
    const isCut = list.order.length < list.total;
    return [isCut ? `below ${list.order.length}: see the tables folder` : "in the data, but left out as barely expressed, constant or missing", "", ""];
  }
  const q = list.q[at] >= 0 ? (10 ** (-list.q[at] / 100)).toPrecision(2) : "";
  return [`${at + 1} of ${list.total}`, list.mixed.includes(number) ? "mixed" : list.order[at] > 0 ? "up" : "down", q];
}

function update(lookup) {
  const ranking = document.getElementById("ranking").value;
  const wanted = words(document.getElementById("search").value);
  const table = document.getElementById("found");
  for (const each of document.querySelectorAll("[data-ranking]")) each.hidden = each.dataset.ranking !== ranking;
  for (const each of document.querySelectorAll(".class")) each.hidden = wanted.length > 0;
  table.tBodies[0].replaceChildren();
  let total = 0;
  for (const unit of wanted.length ? ["gene", "pathway", "regulator"] : []) {
    const numbers = matching(lookup.names[unit], wanted);
    total += numbers.length;
    for (const number of numbers.slice(0, MOST_FOUND)) {
      for (const list of lookup.lists.filter((each) => String(each.ranking ?? ranking) === ranking && each.unit === unit)) {
        const row = table.tBodies[0].insertRow();
        for (const text of [lookup.names[unit][number - 1], list.group, ...placeIn(list, number), list.ranking === null ? "expression" : "the model"]) row.insertCell().textContent = text;
        row.cells[0].className = `name ${unit}`;
      }
    }
  }
  table.hidden = total === 0;
  const count = total ? `${total} found${total > MOST_FOUND ? "; the closest are shown" : ""}` : "No gene in the data and no scored pathway has that name.";
  document.getElementById("matches").textContent = wanted.length ? count : "";
}

function save(svg) {
  const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${svg.dataset.name}.svg` }).click();
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
for (const svg of document.querySelectorAll("figure > svg")) {
  const button = Object.assign(document.createElement("button"), { className: "save", textContent: "Save as SVG", onclick: () => save(svg) });
  button.setAttribute("aria-label", `Save as SVG: ${svg.getAttribute("aria-label")}`);
  svg.parentElement.append(button);
}
if (document.getElementById("lookup")) {
  const lookup = JSON.parse(document.getElementById("lookup").textContent);
  for (const control of document.querySelectorAll("#ranking, #search")) control.addEventListener("input", () => update(lookup));
  // After Back, the browser restores the controls without an event, and only once the page is shown.
  addEventListener("pageshow", () => setTimeout(update, 0, lookup));
}
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
