
// Searching

const words = (text) => text.toLowerCase().split(/[^\p{L}\p{N}]+/u).filter(Boolean);
const plain = (text) => words(text).join("");
const MOST_CLOSE = 30, MOST_FOUND = 300, MOST_DRAWN = 8;

function indexed() {
  const named = (unit, tables = tablesOf(unit)) => [...new Set(tables.flatMap(rowsOf).map((row) => row[unit]))].map((name) => ({ unit, name, key: plain(name) }));
  const entries = [...named("gene", [...tablesOf("gene"), ...tablesOf("untested")]), ...["pathway", "regulator", "module"].flatMap((unit) => named(unit))];
  const exact = new Map(), aliases = new Map();
  const add = (map, key, entry) => map.set(key, [...(map.get(key) ?? []).filter((each) => each.name !== entry.name || each.unit !== entry.unit), entry]);
  for (const entry of entries) add(exact, entry.key, entry);
  for (const row of rowsOf(tablesOf("alias")[0])) {
    for (const alias of row.alias.split("|")) add(aliases, plain(alias), { unit: "gene", name: row.gene, alias });
  }
  return { entries, named: (term) => exact.get(plain(term)) ?? aliases.get(plain(term)) ?? [] };
}

// A gene is found by its whole name or an alias, and never by a part of another gene's. Sets are found by their words too.
function matching(index, text) {
  const close = (term) => {
    const parts = words(term), holds = (each) => ["pathway", "module"].includes(each.unit) && parts.every((word) => each.key.includes(word));
    return index.entries.filter(holds).sort((a, b) => a.key.length - b.key.length).slice(0, MOST_CLOSE);
  };
  const isList = (term) => !index.named(term).length && (term.split(/\s+/).every((each) => index.named(each).length) || !close(term).length);
  const terms = text.split(/[,;]/).map((each) => each.trim()).filter(plain).flatMap((term) => (isList(term) ? term.split(/\s+/).filter(plain) : [term]));
  const found = terms.map((term) => [...new Set([...index.named(term), ...(terms.length > 1 && index.named(term).length ? [] : close(term))])]);
  const missing = terms.filter((_, at) => !found[at].length), start = missing.length === 1 ? plain(missing[0]) : "";
  const alike = index.entries.filter((each) => start && each.unit === "gene" && each.key.startsWith(start)).map((each) => each.name);
  return { found: found.flat(), missing, alike: alike.sort((a, b) => a.length - b.length).slice(0, 8) };
}

function rankIn(table, row) {
  if (row) return `${row.rank} of ${table.total}`;
  return table && table.size < table.total ? `below ${table.size}` : "";
}

// Up to "t", a gene's columns are its effect, that effect's interval, and for an interaction the effect in each group.
function effectOf(table, row) {
  const names = table.columns.map(([name]) => name), [effect, ...others] = names.slice(2, names.indexOf("t"));
  const interval = row["95% from"] ? ` (${row["95% from"]} to ${row["95% to"]})` : "";
  const within = others.filter((name) => name.startsWith("in ")).map((name) => `; ${row[name]} ${name}`);
  return { name: effect, value: row[effect], text: row[effect] ? row[effect] + interval + within.join("") : "" };
}

function resultRows({ unit, name, alias }, ranking, headers) {
  const shown = name + (alias ? ` (also ${alias})` : "") + ({ regulator: " activity", module: " (module)" }[unit] ?? "");
  const title = () => shown.split(/(?<=_)/).flatMap((part) => [part, make("wbr")]);
  if (unit === "gene" && rowFor(tablesOf("untested")[0], name, "gene")) {
    const why = "Not tested: it is expressed in too few samples, has one value in all, or is missing in most.";
    return [make("tr", {}, make("td", { className: "gene" }, ...title()), make("td", { colSpan: headers.length - 1, className: "list" }, why))];
  }
  return DATA.groups.flatMap((groupName, group) => {
    const tests = tableOf(unit, group), model = tableOf(unit, group, ranking), [tested, used] = [rowFor(tests, name), rowFor(model, name)];
    if (!tested && !used && !rankIn(tests)) return [];
    const row = { ...used, ...tested }, first = make("td", { className: unit === "gene" ? "gene" : "pathway" }, ...title());
    if (unit === "pathway") {
      const details = make("details", { ontoggle: () => listMembers(details, name, group) }, make("summary", {}, ...title()));
      first.replaceChildren(details);
    }
    const cells = [direction(row.direction), (tested ?? (unit === "module" && used))?.q, groupName, unit === "gene" && tested ? effectOf(tests, tested).text : "", rankIn(tests, tested)];
    const later = { "rank in the model": rankIn(model, used), "the model's q": used?.q };
    for (const header of headers.slice(cells.length + 1)) cells.push(later[header] ?? row[`replication in ${header}`]);
    const made = cells.map((cell, at) => make("td", { className: at === 2 || at === 3 ? "wraps" : "" }, cell || ""));
    made.forEach((cell, at) => (cell.dataset.name = at ? headers[at + 1] : ""));
    return [make("tr", {}, first, ...made)];
  });
}

// Small plots

const figureOf = (drawing, title, key) => offerFigure(make("figure", {}, make("div", { className: "wide" }, drawing), make("figcaption", {}, make("b", {}, `${title}.`), " ", make("span", {}, key))));

const COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000"];

// A row for each gene and group.
function valuesFigure(genes, title) {
  const rows = genes.map((gene) => rowFor(tablesOf("values")[0], gene, "gene")).filter(Boolean);
  if (!rows.length) return "";
  const { columns, is_each: isEach } = DATA.values, groups = [...new Set(columns.map(([group]) => group))];
  const pointsOf = (row, group) => columns.flatMap(([own, name], at) => (own === group && row[at] ? [{ name, value: Number(row[at]) }] : []));
  const values = rows.flatMap((row) => groups.flatMap((group) => pointsOf(row, group))).map((each) => each.value);
  const low = Math.min(...values), span = Math.max(...values) - low || 1, room = (names) => 10 + 4.8 * Math.max(...names.map((each) => each.slice(0, 24).length));
  const start = room(rows.map((row) => row.gene)), left = start + room(groups), width = left + 165, each = 8.5 * groups.length + 5, bottom = each * rows.length + 2;
  const x = (value) => left + (150 * (value - low)) / span, text = (at, y, anchor, words, more) => shape("text", { x: at, y, "text-anchor": anchor, ...more }, words.slice(0, 26));
  const drawing = shape("svg", { role: "img", "aria-label": title, width: `${width}pt`, height: `${bottom + 25}pt`, viewBox: `0 0 ${width} ${bottom + 25}`, "font-size": 7.5, "font-family": "'DejaVu Sans', sans-serif" });
  rows.forEach((row, place) => {
    drawing.append(text(0, each * (place + 0.5) + 2, "start", row.gene, { "font-style": "italic" }), shape("path", { d: `M0 ${each * (place + 1)}H${width}`, stroke: "#e5e9ed", "stroke-width": 0.5 }));
    groups.forEach((group, at) => {
      const own = pointsOf(row, group), y = each * place + 8.5 * at + 6.5, colour = COLOURS[at % COLOURS.length];
      drawing.append(text(left - 7, y + 2.7, "end", group, { fill: "#59636e" }));
      if (!isEach && own.length) drawing.append(shape("path", { d: `M${x(own[0].value)} ${y}H${x(own.at(-1).value)}`, stroke: colour, "stroke-width": 1.6 }));
      for (const { name, value } of isEach ? own : own.slice(1, 2)) {
        drawing.append(shape("circle", { cx: x(value), cy: y, r: 2.4, fill: colour, opacity: 0.8 }, shape("title", {}, `${isEach ? name : "median"}: ${value}`)));
      }
    });
  });
  drawing.append(shape("path", { d: `M${left} ${bottom + 3}v-3h75v3v-3h75v3`, stroke: "black", fill: "none", "stroke-width": 0.6 }));
  drawing.append(...[0, 0.5, 1].map((share) => text(left + 150 * share, bottom + 11, "middle", (low + span * share).toFixed(span < 1 ? 2 : 1))));
  drawing.append(text(left + 75, bottom + 22, "middle", "expression, on a log scale"));
  const key = isEach ? "Each point is a sample." : "A line spans the middle 90% of a group's samples, and its dot is their median.";
  return figureOf(drawing, title, `${key} Values are normalised, and not adjusted for any covariate.`);
}

function markVolcano(area, genes) {
  const drawing = area.closest("svg"), tests = tableOf("gene", Number(area.closest("[data-group]").dataset.group));
  const [x0, x1, y0, y1] = area.dataset.limits.split(" ").map(Number), [left, bottom, right, , , top] = area.firstElementChild.getAttribute("d").match(/[\d.]+/g).map(Number);
  const marks = genes.map((gene) => rowFor(tests, gene)).filter((row) => row?.p && effectOf(tests, row).value).flatMap((row) => {
    const { name, value } = effectOf(tests, row), effect = name === "hazard ratio" ? Math.log2(value) : Number(value);
    const x = left + ((right - left) * (effect - x0)) / (x1 - x0), y = bottom + (top - bottom) * Math.min(0.95, (-Math.log10(row.p) - y0) / (y1 - y0));
    const halo = { stroke: "white", "stroke-width": 2.5, "paint-order": "stroke", "font-size": 8, "font-weight": "bold", "text-anchor": "middle", "font-family": "'DejaVu Sans', sans-serif" };
    return [shape("circle", { cx: x, cy: y, r: 3.5, fill: "none", stroke: "black", "stroke-width": 1.2 }), shape("text", { x, y: y + 12, ...halo }, row.gene)];
  });
  drawing.querySelector(".searched")?.remove();
  drawing.append(shape("g", { class: "searched" }, ...marks));
  return { figure: area.closest("figure"), rank: Math.min(...genes.map((gene) => rowFor(tests, gene)?.rank ?? Infinity)), isMarked: marks.length > 0 };
}

// Of several comparisons, the volcano where a gene ranks best is shown with the results.
function drawGenes(genes) {
  const volcanoes = all("section [data-limits]").map((area) => markVolcano(area, genes.slice(0, MOST_CLOSE)));
  const best = volcanoes.filter((each) => each.isMarked).sort((a, b) => a.rank - b.rank).slice(0, 1).map(({ figure }) => {
    const [title, key] = ["b", "span"].map((tag) => figure.querySelector(`figcaption ${tag}`).textContent);
    return figureOf(figure.querySelector("svg").cloneNode(true), title.slice(0, -1), `${key} A ring marks a searched gene.`);
  });
  byId("plots").replaceChildren(valuesFigure(genes.slice(0, MOST_DRAWN), `Expression by group of ${genes.slice(0, MOST_DRAWN).join(", ")}`), ...best);
}

let index;

function update() {
  const ranking = byId("ranking").value, text = byId("search").value, table = byId("found").querySelector("table");
  for (const each of all("[data-ranking]")) each.hidden = each.dataset.ranking !== ranking;
  for (const each of all(`[data-ranking="${ranking}"] [data-genes]:empty`)) each.append(valuesFigure(JSON.parse(each.dataset.genes), each.dataset.title));
  const { found, missing, alike } = plain(text) ? matching((index ??= indexed()), text) : { found: [], missing: [], alike: [] };
  const headers = all("th", table).map((each) => each.textContent);
  table.tBodies[0].replaceChildren(...found.slice(0, MOST_FOUND).flatMap((each) => resultRows(each, Number(ranking), headers)));
  drawGenes(found.filter((each) => each.unit === "gene").map((each) => each.name));
  byId("found").hidden = !table.tBodies[0].rows.length;
  byId("matches").textContent = [
    found.length && `${found.length} found${found.length > MOST_FOUND ? `; the first ${MOST_FOUND} are shown` : ""}.`,
    missing.length && `Not among ${DATA.values ? "the data's genes or the tested sets" : "the genes and sets that were tested"}, under that name: ${missing.join(", ")}.`,
    alike.length && `Genes that start so: ${alike.join(", ")}.`,
  ].filter(Boolean).join(" ");
}

function closeResults() {
  byId("found").hidden = true;
  document.documentElement.style.scrollPaddingTop = `${byId("found").parentElement.offsetHeight + 8}px`;
}

for (const control of all("#ranking, #search")) control.addEventListener("input", update);
byId("search").addEventListener("focus", update);
byId("close").addEventListener("click", closeResults);
addEventListener("keydown", (event) => event.key === "Escape" && closeResults());
// Open results would cover the heading that a link leads to.
for (const link of all("a[href^='#']")) link.addEventListener("click", closeResults);
addEventListener("hashchange", closeResults);
// After Back, the browser restores the controls without an event, and only once the page is shown.
addEventListener("pageshow", () => setTimeout(update));
