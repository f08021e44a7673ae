"use strict";

// Only one page of rows is ever in the document, which keeps large jobs quick.
const PAGE_ROWS = 100;
const TONES = ["", "check", "first"];
const SEVERITIES = ["critical", "major", "minor"];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const flags = new Map(data.flags.map(([key, label, urgency]) => [key, { label, tone: TONES[urgency] }]));
data.entries.forEach((entry, position) => (entry.position = position));

const view = { sort: "rank", direction: 1, start: 0, entries: [] };

function element(name, className, ...children) {
  const node = document.createElement(name);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function drawRun(run) {
  if (typeof run === "string") return run;
  const [words, style] = run;
  if (style === "del" || style === "ins") return element(style, "", words);
  const node = element("span", style, words);
  const severity = SEVERITIES.find((name) => style.includes(name));
  if (severity) node.title = flags.get(severity).label;
  return node;
}

function drawText(runs, language, style) {
  const node = element("div", `text ${style}`, ...runs.map(drawRun));
  node.lang = language;
  node.dir = "auto";
  return node;
}

function drawRow(entry) {
  const [source, target] = entry.languages;
  const place = element("td", "place muted", entry.id);
  if (data.files.length > 1) place.append(element("small", "", data.files[entry.file]));
  const badges = entry.flags.map((key) => element("span", `badge ${flags.get(key).tone}`, flags.get(key).label));
  const translation = element("td", "", drawText(entry.final, target, "final"));
  if (entry.plain) {
    translation.append(element("div", "alone muted", element("small", "", "Engine alone"), drawText(entry.plain, target, "plain")));
  }
  translation.append(...entry.notes.map((note) => element("div", "note", note)));
  const gain = entry.gain === undefined ? "" : `${entry.gain < 0 ? "−" : "+"}${Math.abs(entry.gain).toFixed(3)}`;
  return element(
    "tr",
    "",
    place,
    element("td", "", ...badges),
    element("td", "", drawText(entry.source, source, "source")),
    translation,
    element("td", "number", entry.estimate?.toFixed(3) ?? ""),
    element("td", entry.gain > 0 ? "number good" : "number", gain),
  );
}

function draw(start, count = PAGE_ROWS) {
  const total = view.entries.length;
  const shown = view.entries.slice(start, start + count);
  const rows = document.createDocumentFragment();
  for (const entry of shown) rows.append(drawRow(entry));
  byId("rows").replaceChildren(rows);
  const [first, last, all] = [start + 1, start + shown.length, total].map((n) => n.toLocaleString("en"));
  byId("count").textContent = total ? `${first} to ${last} of ${all}` : "No segment matches.";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + count >= total;
}

function joined(runs, without) {
  const kept = runs.filter((run) => typeof run === "string" || !["code", without].includes(run[1]));
  return kept.map((run) => (typeof run === "string" ? run : run[0])).join("");
}

function searchText(entry) {
  const texts = [joined(entry.source, "ins"), joined(entry.source, "del"), joined(entry.final), joined(entry.plain ?? [])];
  return [entry.id, ...texts, ...entry.notes].join("\n").toLowerCase();
}

function isShown(entry, show) {
  if (show === "edited") return Boolean(entry.plain);
  if (show === "none") return entry.flags.length === 0;
  if (show === "first") return entry.flags.some((key) => flags.get(key).tone === "first");
  return show === "all" || entry.flags.includes(show);
}

function compare(a, b) {
  const [left, right] = [a[view.sort], b[view.sort]];
  // Segments without the figure come last in both directions.
  return (left === undefined) - (right === undefined) || view.direction * (left - right) || a.position - b.position;
}

function refresh() {
  const [show, file] = [byId("show").value, byId("file").value];
  const wanted = byId("search").value.trim().toLowerCase();
  view.entries = data.entries
    .filter((entry) => isShown(entry, show) && (file === "" || entry.file === Number(file)))
    .filter((entry) => !wanted || (entry.searchText ??= searchText(entry)).includes(wanted))
    .sort(compare);
  for (const button of document.querySelectorAll("[data-sort]")) {
    const order = view.direction > 0 ? "ascending" : "descending";
    button.parentElement.setAttribute("aria-sort", button.dataset.sort === view.sort ? order : "none");
  }
  draw((view.start = 0));
}

function turn(pages) {
  draw((view.start += pages * PAGE_ROWS));
  byId("segments").scrollIntoView();
}

for (const id of ["search", "show", "file"]) byId(id).addEventListener("input", refresh);
for (const button of document.querySelectorAll("[data-sort]")) {
  button.addEventListener("click", () => {
    const sort = button.dataset.sort;
    view.direction = sort === view.sort ? -view.direction : sort === "gain" ? -1 : 1;
    view.sort = sort;
    refresh();
  });
}
for (const button of document.querySelectorAll("[data-show]")) {
  button.addEventListener("click", () => {
    byId("show").value = button.dataset.show;
    refresh();
  });
}
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
addEventListener("beforeprint", () => draw(0, Infinity));
addEventListener("afterprint", () => draw(view.start));
refresh();
