"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#7c5cc4", "#8c6d31", "#9aa000", "#e7298a"];
const DASHES = ["solid", "dot", "dash", "dashdot"];
const INK = "#1c2330";
const GAP = 4; // a timeline breaks where rows lie this many usual steps apart
const hidden = new Set();

const byId = (id) => document.getElementById(id);
const colour = (system) => COLOURS[system % COLOURS.length];
const shown = () => data.systems.map((_, system) => system).filter((system) => !hidden.has(system));
const metric = () => data.metrics[byId("metric").selectedIndex];
const clipIndex = () => byId("clip").selectedIndex;
// Plotly reads HTML tags in its labels, and templates in its hover texts.
const plain = (text) => String(text).replace(/[&<>%$]/g, (mark) => `&#${mark.charCodeAt(0)};`);

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) element.append(child);
  return element;
}

function clear(element) {
  element.querySelectorAll(".plot").forEach((plot) => Plotly.purge(plot));
  element.replaceChildren();
  return element;
}

function draw(card, title, traces, { xaxis = {}, yaxis = {}, ...layout }) {
  const plot = make("div", { className: "plot" });
  clear(card).append(make("h4", {}, title), plot);
  const axis = { automargin: true, gridcolor: "#edf0f4", zerolinecolor: "#c9d0da" };
  Plotly.newPlot(
    plot,
    traces,
    {
      margin: { l: 50, r: 16, t: 8, b: 44 },
      font: { family: "system-ui, sans-serif", size: 12, color: INK },
      hoverlabel: { namelength: -1 },
      showlegend: false,
      xaxis: { ...axis, ...xaxis },
      yaxis: { ...axis, ...yaxis },
      ...layout,
    },
    { responsive: true, displaylogo: false, showSendToCloud: false, modeBarButtons: [["toImage", "resetScale2d"]] },
  );
}

function cell(value, digits) {
  const td = make("td", { className: "number" }, typeof value !== "number" ? "–" : digits > 6 ? value.toExponential(3) : value.toFixed(digits));
  td.dataset.sort = typeof value === "number" ? value : "";
  if (typeof value === "string") td.title = value;
  return td;
}

function head(columns, isNumber) {
  const cells = columns.map((name, column) => make("th", { className: isNumber(column) ? "number" : "", tabIndex: 0 }, name));
  return make("thead", {}, make("tr", {}, cells));
}

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  table.querySelectorAll("thead th").forEach((other) => other.removeAttribute("aria-sort"));
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = [...table.tBodies[0].rows].map((row) => {
    const { dataset, textContent } = row.cells[heading.cellIndex];
    return { row, key: dataset.sort ?? textContent, numeric: "sort" in dataset };
  });
  const order = (a, b) => (a.numeric ? a.key - b.key : a.key.localeCompare(b.key, undefined, { numeric: true }));
  rows.sort((a, b) => (a.key === "") - (b.key === "") || sign * order(a, b));
  for (const { row } of rows) table.tBodies[0].append(row);
}

function drawIntervals() {
  const { scores, heading, reference } = metric();
  const systems = shown();
  const traces = systems.map((system, place) => {
    const { value, ci95 } = scores[system];
    const bars = ci95 && { array: [ci95[1] - value], arrayminus: [value - ci95[0]], color: colour(system), width: 0 };
    const marker = { color: colour(system), size: 9 };
    return { x: [value], y: [place], name: plain(data.systems[system]), mode: "markers", marker, error_x: bars || {}, hoverinfo: "x+name" };
  });
  const real = { type: "line", x0: reference, x1: reference, yref: "paper", y0: 0, y1: 1, line: { dash: "dot", width: 1.5, color: INK } };
  draw(byId("intervals"), `All clips, with 95% intervals${reference === null ? "" : "; dotted: the real video"}`, traces, {
    xaxis: { title: { text: plain(heading) } },
    yaxis: { tickvals: systems.map((_, place) => place), ticktext: traces.map((trace) => trace.name), range: [systems.length - 0.5, -0.5], zeroline: false },
    shapes: reference === null ? [] : [real],
  });
}

function timelineTrace(system, [clock, values]) {
  const times = data.clocks[clock];
  const steps = times.slice(1).map((time, row) => time - times[row]).sort((a, b) => a - b);
  const step = steps[steps.length >> 1] ?? 0;
  const [x, y] = [[], []];
  times.forEach((time, row) => {
    if (time - times[row - 1] > GAP * step) x.push(time), y.push(null);
    x.push(time), y.push(values[row]);
  });
  const look = { line: { color: colour(system), width: 1.5 }, marker: { size: 7, opacity: 0.8 } };
  return { x, y, name: plain(data.systems[system]), mode: times.length < 20 ? "markers" : "lines", ...look };
}

function drawTimeline() {
  const { timelines, heading, name } = metric();
  const rows = timelines[clipIndex()] ?? [];
  const traces = shown().filter((system) => rows[system]).map((system) => timelineTrace(system, rows[system]));
  const title = `${data.detailed[clipIndex()] ?? "No clip"} in time`;
  if (!traces.length) {
    clear(byId("timeline")).append(make("h4", {}, title), make("p", { className: "note" }, `${name} has no values in time here.`));
    return;
  }
  draw(byId("timeline"), title, traces, {
    xaxis: { title: { text: "seconds" } },
    yaxis: { title: { text: plain(heading) } },
    hovermode: "x unified",
    showlegend: true,
  });
}

function fillClips() {
  const { clips, digits } = metric();
  const rows = data.clips.map((clip, index) => {
    const cells = shown().map((system) => cell(clips[index][system], digits));
    return make("tr", { onclick: () => chooseClip(data.detailed.indexOf(clip)) }, make("th", { scope: "row" }, clip), cells);
  });
  const columns = ["Clip", ...shown().map((system) => data.systems[system])];
  byId("clip-table").replaceChildren(head(columns, (column) => column > 0), make("tbody", {}, rows));
  markClip();
}

function markClip() {
  for (const row of byId("clip-table").querySelectorAll("tbody tr"))
    row.classList.toggle("chosen", row.cells[0].textContent === data.detailed[clipIndex()]);
}

// The systems' figures of one title share a card. A line that several have alike (the real video's) is drawn once.
function drawPlot(card, title, versions) {
  const lines = new Map();
  for (const { system, figure } of versions) {
    figure.lines.forEach((line) => {
      const key = JSON.stringify(line);
      if (!lines.has(key)) lines.set(key, { line, owners: [] });
      lines.get(key).owners.push(system);
    });
  }
  const alone = versions.length === 1;
  const labels = new Set([...lines.values()].map(({ line }) => line.label));
  const styles = new Map();
  const traces = [...lines.values()].map(({ line, owners }) => {
    const real = /^(real|reference)\b/i.test(line.label);
    const common = real || (owners.length > 1 && owners.length === versions.length);
    const owner = common ? "common" : owners[0];
    styles.set(owner, (styles.get(owner) ?? -1) + 1);
    const color = common ? INK : colour(owner);
    const names = owners.map((system) => data.systems[system]).join(", ");
    const name = plain(common || data.systems.length === 1 ? line.label : labels.size > 1 || alone ? `${names}: ${line.label}` : names);
    const size = line.x.map((_, point) => (line.marks.includes(point) ? 8 : 0));
    const style = { color, width: common ? 2.5 : 1.5, dash: DASHES[styles.get(owner) % DASHES.length] };
    return { x: line.x, y: line.y, name, mode: "lines+markers", line: style, marker: { size, color, opacity: 1, line: { width: 0 } } };
  });
  const { x_label, y_label, equal_axes } = versions[0].figure;
  draw(card, title, traces, {
    xaxis: { title: { text: plain(x_label) } },
    yaxis: { title: { text: plain(y_label) }, ...(equal_axes && { scaleanchor: "x" }) },
    showlegend: true,
    legend: { font: { size: 11 }, orientation: "h", y: 1, yanchor: "bottom" },
  });
}

function fillTable(card, title, versions) {
  const lead = (system) => (versions.length > 1 ? [data.systems[system]] : []);
  const records = versions.flatMap(({ system, figure }) => figure.rows.map((row) => [...lead(system), ...row]));
  const numbers = (column) => records.map((row) => row[column]).filter((value) => typeof value === "number");
  const columns = [...(versions.length > 1 ? ["System"] : []), ...versions[0].figure.columns];
  const digits = columns.map((_, column) => (numbers(column).every(Number.isInteger) ? 0 : 3));
  const rows = records.map((row) =>
    make("tr", {}, row.map((value, column) => (typeof value === "string" ? make("td", {}, value) : cell(value, digits[column])))),
  );
  const table = make("table", { className: "sortable" }, head(columns, (column) => numbers(column).length), make("tbody", {}, rows));
  card.append(make("h4", {}, title), make("div", { className: "scroll" }, table));
}

function drawFigures(holder, bySystem = []) {
  const cards = new Map();
  for (const system of shown()) {
    const seen = new Map();
    for (const figure of bySystem[system] ?? []) {
      const name = JSON.stringify([figure.kind, figure.metric, figure.title]);
      seen.set(name, (seen.get(name) ?? 0) + 1);
      const key = name + seen.get(name);
      cards.set(key, [...(cards.get(key) ?? []), { system, figure }]);
    }
  }
  clear(holder);
  if (!cards.size) holder.append(make("p", { className: "note" }, "The metrics drew no figure here."));
  for (const versions of cards.values()) {
    const { kind, metric, title } = versions[0].figure;
    const card = holder.appendChild(make("div", { className: "card" }));
    (kind === "plot" ? drawPlot : fillTable)(card, `${metric}: ${title}`, versions);
  }
}

function chooseClip(index) {
  if (index < 0) return;
  byId("clip").selectedIndex = byId("figure-clip").selectedIndex = index;
  drawFigures(byId("clip-figures"), data.clipFigures[index]);
  if (metric()) markClip(), drawTimeline();
}

function drawMetric() {
  if (metric()) drawIntervals(), drawTimeline(), fillClips();
}

function drawAll() {
  drawMetric();
  drawFigures(byId("run-figures"), data.runFigures);
  drawFigures(byId("clip-figures"), data.clipFigures[clipIndex()]);
  for (const part of document.querySelectorAll("[data-system]")) part.hidden = hidden.has(Number(part.dataset.system));
}

data.systems.forEach((name, system) => {
  const box = make("input", { type: "checkbox", checked: true });
  box.style.accentColor = colour(system);
  box.onchange = () => (box.checked ? hidden.delete(system) : hidden.add(system), drawAll());
  byId("systems").append(make("label", {}, box, name));
});
for (const { name, heading } of data.metrics) byId("metric").add(new Option(heading, name, false, name === data.lead));
byId("metric").onchange = drawMetric;
for (const select of [byId("clip"), byId("figure-clip")]) {
  for (const clip of data.detailed) select.add(new Option(clip));
  select.onchange = () => chooseClip(select.selectedIndex);
}
if (data.detailed.length < data.clips.length)
  byId("detail-note").textContent = `Timelines and figures are kept for ${data.detailed.length} clips, the worst by ${data.lead ?? "name"}.`;
byId("one-clip").hidden = !data.clipFigures.flat(2).length;
for (const heading of document.querySelectorAll(".sortable thead th")) heading.tabIndex = 0;
for (const kind of ["click", "keydown"]) {
  document.addEventListener(kind, (event) => {
    const heading = event.target.closest?.(".sortable thead th");
    if (heading && (kind === "click" || event.key === "Enter")) sortBy(heading);
  });
}
drawAll();
