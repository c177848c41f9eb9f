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

function filterRows() {
  const ranking = document.getElementById("ranking").value;
  const wanted = document.getElementById("search").value.trim().toLowerCase();
  let total = 0;
  for (const section of document.querySelectorAll(".class")) {
    let count = 0;
    for (const row of section.querySelectorAll("[data-ranking]")) {
      const name = row.querySelector(".name").textContent.toLowerCase();
      row.hidden = row.dataset.ranking !== ranking || !name.includes(wanted);
      count += !row.hidden;
    }
    section.hidden = wanted !== "" && count === 0;
    if (wanted && count) section.open = true;
    total += count;
  }
  document.getElementById("matches").textContent = wanted ? `${total} among the best of each class` : "";
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
for (const control of document.querySelectorAll("#ranking, #search")) {
  control.addEventListener("input", filterRows);
}
for (const link of document.querySelectorAll(".answer a")) {
  link.addEventListener("click", () => Object.assign(document.querySelector(link.hash), { open: true, hidden: false }));
}
