"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

function sortBy(header) {
  const descending = header.getAttribute("aria-sort") === "ascending";
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const body = header.closest("table").tBodies[0];
  const rows = [...body.rows].map((row) => [row.cells[header.cellIndex].textContent.replaceAll(",", ""), row]);
  const numeric = rows.every(([text]) => !Number.isNaN(Number(text)));
  rows.sort(([a], [b]) => {
    if (a === "" || b === "") return (a === "") - (b === ""); // blanks stay last
    const order = numeric ? a - b : a.localeCompare(b, "en", { numeric: true });
    return descending ? -order : order;
  });
  body.append(...rows.map(([, row]) => row));
}

// Saving

function download(href, title, suffix) {
  const name = `${document.body.dataset.name} ${title}`.replace(/[^\p{L}\p{N}+]+/gu, "-").slice(0, 150);
  make("a", { href, download: `${name}.${suffix}` }).click();
}

function saveTable(table) {
  const field = (cell) => {
    const text = cell.textContent.replace(/[↑↓↕]\u00a0/g, "").replace(/\s+/g, " ").trim();
    if (/^-?[\d,]+(\.\d+)?(e[+-]\d+)?$/.test(text)) return text.replaceAll(",", "");
    return `"${(/^[=+@-]/.test(text) ? "'" : "") + text.replaceAll('"', '""')}"`; // a name must not become a formula
  };
  const lines = [...table.rows].map((row) => [...row.cells].map(field).join(",") + "\r\n");
  download(URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" })), table.getAttribute("aria-label"), "csv");
}

function wrapped(text, font, width) {
  const ruler = Object.assign(make("canvas").getContext("2d"), { font });
  const lines = [""];
  for (const word of text.split(/\s+/)) {
    const longer = `${lines.at(-1)} ${word}`.trim();
    if (lines.at(-1) && ruler.measureText(longer).width > width) lines.push(word);
    else lines[lines.length - 1] = longer;
  }
  return lines.filter(Boolean);
}

// The figure between its title and its key, in points.
function captioned(figure) {
  const drawing = figure.querySelector("svg");
  const element = (tag, attributes) => {
    const made = document.createElementNS(drawing.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  const box = drawing.viewBox.baseVal, margin = 6, width = Math.max(box.width, 240) + 2 * margin;
  const whole = element("svg", { "font-family": "'DejaVu Sans', sans-serif", "font-size": 7.5 });
  whole.append(element("rect", { width: "100%", height: "100%", fill: "white" }));
  let height = margin;
  const write = (selector, weight) => {
    for (const line of wrapped(figure.querySelector(selector).textContent, `${weight} 7.5px 'DejaVu Sans', sans-serif`, width - 2 * margin)) {
      height += 10;
      whole.append(Object.assign(element("text", { x: margin, y: height - 2.5, "font-weight": weight }), { textContent: line.replace(/[\x00-\x1f]/g, " ") }));
    }
  };
  write("figcaption b", "bold");
  const copy = whole.appendChild(drawing.cloneNode(true));
  for (const [name, value] of Object.entries({ x: margin, y: height + margin, width: box.width, height: box.height })) copy.setAttribute(name, value);
  height += box.height + 2 * margin;
  write("figcaption span", "normal");
  height += margin;
  for (const [name, value] of Object.entries({ width: `${width}pt`, height: `${height}pt`, viewBox: `0 0 ${width} ${height}` })) whole.setAttribute(name, value);
  return { href: `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(whole))}`, width, height };
}

async function saveFigure(figure, suffix) {
  let { href, width, height } = captioned(figure);
  if (suffix === "png") {
    const image = make("img", { src: href }), dots = 300 / 72;
    await image.decode();
    const canvas = make("canvas", { width: width * dots, height: height * dots });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    href = canvas.toDataURL();
  }
  download(href, figure.querySelector("svg").getAttribute("aria-label"), suffix);
}

function offer(parent, textContent, what, onclick) {
  parent.append(make("button", { className: "save", textContent, ariaLabel: `${textContent}: ${what}`, onclick }));
}

// Searching

const words = (text) => text.toLowerCase().split(/[^\p{L}\p{N}]+/u).filter(Boolean);
const plain = (text) => words(text).join("");
const MOST_CLOSE = 30, MOST_FOUND = 300;

function indexed(lookup) {
  const entries = Object.entries(lookup.names).flatMap(([unit, names]) => names.map((name, at) => ({ unit, name, number: at + 1, key: plain(name) })));
  const exact = new Map(), aliases = new Map();
  const add = (map, key, entry) => map.set(key, [...(map.get(key) ?? []).filter((each) => each.number !== entry.number || each.unit !== entry.unit), entry]);
  for (const entry of entries) {
    add(exact, entry.key, entry);
    for (const alias of (entry.unit === "gene" && lookup.aliases[entry.number]?.split("|")) || []) add(aliases, plain(alias), { ...entry, alias });
  }
  for (const list of lookup.lists) list.places = new Map(list.order.map((each, at) => [Math.abs(each), at]));
  return { entries, named: (term) => exact.get(plain(term)) ?? aliases.get(plain(term)) ?? [] };
}

// A list of names gives just those. One name also gives all that hold its words, the closest first.
function matching(index, text) {
  const close = (term) => index.entries.filter((each) => words(term).every((word) => each.key.includes(word))).sort((a, b) => a.key.length - b.key.length).slice(0, MOST_CLOSE);
  const isList = (term) => !index.named(term).length && (term.split(/\s+/).every((each) => index.named(each).length) || !close(term).length);
  const terms = text.split(/[,;]/).map((each) => each.trim()).filter(plain).flatMap((term) => (isList(term) ? term.split(/\s+/).filter(plain) : [term]));
  const found = terms.map((term) => {
    const named = index.named(term);
    return terms.length > 1 && (named.length || words(term).length === 1) ? named : [...named, ...close(term).filter((each) => !named.some((other) => other.name === each.name && other.unit === each.unit))];
  });
  return { found: found.flat(), missing: terms.filter((_, at) => !found[at].length) };
}

function placeIn(list, number, lookup) {
  const at = list?.places.get(number);
  if (at === undefined) return list ? { rank: list.order.length < list.total ? `below ${list.order.length}` : "not tested" } : {};
  const direction = list.unit === "module" ? "" : list.mixed.includes(number) ? "mixed" : list.order[at] > 0 ? "up" : "down";
  return { rank: `${at + 1} of ${list.total}`, direction, q: lookup.q[list.q[at]], marks: list.marks.map((each) => lookup.marks[each[at]]) };
}

function update(lookup, index) {
  const ranking = document.getElementById("ranking").value, text = document.getElementById("search").value;
  for (const each of all("[data-ranking]")) each.hidden = each.dataset.ranking !== ranking;
  const table = document.querySelector("#found table"), headers = all("th", table).map((each) => each.textContent);
  const { found, missing } = plain(text) ? matching(index(), text) : { found: [], missing: [] };
  table.tBodies[0].replaceChildren();
  for (const { unit, name, number, alias } of found.slice(0, MOST_FOUND)) {
    const lists = lookup.lists.filter((each) => each.unit === unit);
    for (const group of new Set(lists.map((each) => each.group))) {
      const [differs, model] = ["null", ranking].map((by) => placeIn(lists.find((each) => each.group === group && String(each.ranking) === by), number, lookup));
      if (unit === "module" && !(differs.marks || model.marks)) continue;
      const marks = model.marks ?? differs.marks ?? [], ofModel = [model.rank, model.q].slice(0, headers.length - 5 - lookup.n_cohorts);
      const shown = name + (alias ? ` (also ${alias})` : "") + ({ regulator: " activity", module: " (module)" }[unit] ?? "");
      const cells = [shown, group, differs.direction ?? model.direction, differs.rank, differs.q, ...ofModel, ...marks];
      const row = table.tBodies[0].insertRow();
      headers.forEach((_, at) => (row.insertCell().textContent = cells[at] ?? ""));
      row.cells[0].className = unit === "gene" ? "gene" : "pathway";
      row.cells[0].replaceChildren(...shown.split(/(?<=_)/).flatMap((part) => [part, make("wbr")]));
    }
  }
  document.getElementById("found").hidden = !table.tBodies[0].rows.length;
  const counted = found.length ? `${found.length} found${found.length > MOST_FOUND ? `; the first ${MOST_FOUND} are shown` : ""}. ` : "";
  document.getElementById("matches").textContent = counted + (missing.length ? `Not found under that name: ${missing.join(", ")}.` : "");
}

for (const header of all("th")) {
  Object.assign(header, { tabIndex: 0, onclick: () => sortBy(header), onkeydown: (event) => event.key === "Enter" && sortBy(header) });
}
for (const table of all("table")) offer(table.closest(".table"), "Download as CSV", table.getAttribute("aria-label"), () => saveTable(table));
for (const figure of all("figure")) {
  for (const suffix of ["png", "svg"]) offer(figure, `Save as ${suffix.toUpperCase()}`, figure.querySelector("svg").getAttribute("aria-label"), () => saveFigure(figure, suffix));
}
if (document.getElementById("lookup")) {
  const lookup = JSON.parse(document.getElementById("lookup").textContent);
  let made;
  const refresh = () => update(lookup, () => (made ??= indexed(lookup)));
  for (const control of all("#ranking, #search")) control.addEventListener("input", refresh);
  // After Back, the browser restores the controls without an event, and only once the page is shown.
  addEventListener("pageshow", () => setTimeout(refresh));
}
addEventListener("beforeprint", () => all("details").forEach((each) => (each.open = true)));
