"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// The embedded tables. A table's rows are unpacked when they are first asked for.

const DATA = JSON.parse(byId("data")?.textContent ?? '{"tables":[]}');
const tablesOf = (unit) => DATA.tables.filter((each) => each.unit === unit);
const tableOf = (unit, group, ranking = null) => tablesOf(unit).find((each) => each.group === group && each.ranking === ranking);

function rowsOf(table) {
  if (!table) return [];
  if (!table.rows) {
    table.rows = Array.from({ length: table.size }, (_, at) => ({ rank: at + 1 }));
    for (const [name, kind, packed] of table.columns) {
      const width = packed.length / table.size;
      table.rows.forEach((row, at) => {
        const digits = [...packed.slice(at * width, (at + 1) * width)].map((each) => DATA.digits.indexOf(each));
        row[name] = DATA.texts[kind][digits.reduceRight((sum, digit) => sum * DATA.digits.length + digit)];
      });
    }
  }
  return table.rows;
}

const rowFor = (table, name, key = table?.unit) => table && (table.byName ??= new Map(rowsOf(table).map((row) => [row[key], row]))).get(name);

const ARROWS = { up: "↑", down: "↓", mixed: "↕" };

function direction(way) {
  return way ? make("span", { className: way }, `${ARROWS[way]}\u00a0${way}`) : "";
}

// A pathway's genes, in the order and with the directions of one comparison.
function listMembers(details, pathway, group) {
  if (details.children.length > 1) return;
  const genes = tableOf("gene", group), members = rowsOf(tablesOf("members")[0]).filter((each) => each.pathway === pathway);
  const rows = members.map((each) => rowFor(genes, each.gene) ?? each).sort((a, b) => (a.direction ? a.rank : 1e9) - (b.direction ? b.rank : 1e9));
  const count = (way) => rows.filter((each) => each.direction === way).length;
  const said = rows.length ? `${rows.length} genes, the strongest first: ${count("up")} up and ${count("down")} down. ` : "This page does not hold its genes. ";
  const names = rows.flatMap((row) => [make("span", { className: "gene" }, `${row.gene} `, direction(row.direction)), ", "]);
  details.append(make("p", { className: "members" }, said, ...names.slice(0, -1)));
}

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

// All rows of what a table shows the best of. A model's rows come with the tests of their expression.
function wholeRows([unit, group, ranking]) {
  const table = tableOf(unit, group, ranking), tests = ranking === null ? undefined : tableOf(unit, group);
  const own = table.columns.map(([name]) => name);
  const joined = (tests?.columns.map(([name]) => name) ?? []).filter((name) => !own.includes(name) || name === "q" || name === "score");
  const header = [...own, ...joined.map((name) => (["p", "q", "score"].includes(name) ? `${name} by expression` : name))];
  return [header, ...rowsOf(table).map((row) => [...own.map((name) => row[name]), ...joined.map((name) => rowFor(tests, row[unit])?.[name] ?? "")])];
}

function saveTable(table, whole) {
  const shown = (cell) => [...cell.childNodes].map((each) => (each.querySelector?.("summary") ?? each).textContent).join("").replace(/[↑↓↕]\u00a0/g, "");
  const field = (cell) => {
    const text = cell.replace(/\s+/g, " ").trim();
    if (/^-?[\d,]+(\.\d+)?(e[+-]\d+)?$/.test(text)) return text.replaceAll(",", "");
    return `"${(/^[=+@-]/.test(text) ? "'" : "") + text.replaceAll('"', '""')}"`; // a name must not become a formula
  };
  const lines = (whole ? wholeRows(whole) : [...table.rows].map((row) => [...row.cells].map(shown))).map((row) => row.map(field).join(",") + "\r\n");
  download(URL.createObjectURL(new Blob(["\ufeff" + lines.join("")], { type: "text/csv" })), table.getAttribute("aria-label"), "csv");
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

// The figure between its title and its key, with what it is of. Lengths are in points.
function captioned(figure) {
  const drawing = figure.querySelector("svg");
  const box = drawing.viewBox.baseVal, margin = 6, width = Math.max(box.width, 240) + 2 * margin;
  const whole = shape("svg", { "font-family": "'DejaVu Sans', sans-serif", "font-size": 7.5 });
  whole.append(shape("rect", { width: "100%", height: "100%", fill: "white" }));
  let height = margin;
  const write = (text, weight) => {
    for (const line of wrapped(text, `${weight} 7.5px 'DejaVu Sans', sans-serif`, width - 2 * margin)) {
      height += 10;
      whole.append(Object.assign(shape("text", { x: margin, y: height - 2.5, "font-weight": weight }), { textContent: line.replace(/[\x00-\x1f]/g, " ") }));
    }
  };
  write(figure.querySelector("figcaption b").textContent, "bold");
  const copy = whole.appendChild(drawing.cloneNode(true));
  for (const [name, value] of Object.entries({ x: margin, y: height + margin, width: box.width, height: box.height })) copy.setAttribute(name, value);
  height += box.height + 2 * margin;
  write(figure.querySelector("figcaption span").textContent, "normal");
  write(document.body.dataset.source, "normal");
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

function offerFigure(figure) {
  for (const suffix of ["png", "svg"]) offer(figure, `Save as ${suffix.toUpperCase()}`, figure.querySelector("svg").getAttribute("aria-label"), () => saveFigure(figure, suffix));
  return figure;
}

async function copyMethods() {
  const paragraphs = all("#methods > p"), range = new Range();
  range.setStartBefore(paragraphs[0]);
  range.setEndAfter(paragraphs.at(-1));
  getSelection().removeAllRanges();
  getSelection().addRange(range); // so that it can be copied by hand, where the browser refuses
  const copied = navigator.clipboard?.writeText(paragraphs.map((each) => each.textContent).join("\n\n")) ?? Promise.reject();
  byId("copied").textContent = await copied.then(() => "Copied.", () => "It is selected: copy it with your keyboard.");
}

for (const header of all("th")) {
  header.replaceChildren(make("button", {}, ...header.childNodes));
  header.onclick = () => sortBy(header);
}
for (const table of all("table")) {
  const asked = JSON.parse(table.dataset.whole ?? "null"), whole = asked && tableOf(...asked);
  const rows = whole ? `${whole.size < whole.total ? "the best" : "all"} ${whole.size.toLocaleString("en")} ` : "";
  offer(table.closest(".table"), `Download ${rows}as CSV`, table.getAttribute("aria-label"), () => saveTable(table, whole && asked));
}
all("figure").forEach(offerFigure);
for (const each of all("details[data-pathway]")) each.ontoggle = () => listMembers(each, each.dataset.pathway, Number(each.dataset.group));
byId("copy")?.addEventListener("click", copyMethods);
addEventListener("beforeprint", () => all("details:not([data-pathway])").forEach((each) => (each.open = true)));
