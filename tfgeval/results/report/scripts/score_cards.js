// The three scores from 0 to 100, each with the parts that it is made of.

const CARD_WIDTH = 330;
const CARD_GAP = 16;
const PART_WIDTH = 50;
const UNMEASURED_PART = " A part is “none” where no clip showed enough to measure it.";

function scoreBar(metric, system) {
  const score = metric.scores[system.index];
  if (score.value === null) return html("li", {}, named(system), scoreCell(score, metric));
  const [low, high] = score.ci95 ?? [];
  const bar = html("span", { style: `width: ${score.value}%; background: ${system.colour}` });
  const whisker = score.ci95 && html("i", { style: `left: ${low}%; width: ${high - low}%` });
  const value = html(
    "span",
    { class: standing(metric).leader?.index === system.index ? "value leads" : "value" },
    number(score.value, metric.digits),
  );
  return html("li", {}, named(system), html("span", { class: "bar" }, bar, whisker), value);
}

// A score's first table has a row for each part: its name, its value and what it measures.
const partsOf = (metric, system) => metric.figures[system.index].find((figure) => figure.kind === "table");

function partsColumn(metric, system, width) {
  const value = (part) => partsOf(metric, system)?.rows.find(([name]) => name === part.name)?.[1];
  const cell = (part) =>
    typeof value(part) === "number" ? number(value(part), 0) : html("span", { class: "quiet" }, "none");
  return { name: String(system.index + 1), head: named(system), cell, width };
}

function partsTable(metric, width) {
  const tables = shownSystems()
    .map((system) => partsOf(metric, system))
    .filter(Boolean);
  const meanings = new Map(tables.flatMap((table) => table.rows.map(([part, , meaning]) => [part, meaning])));
  if (!meanings.size) return null;
  const rows = [...meanings.keys()].map((name) => ({ name }));
  const each = Math.max(PART_WIDTH, width / 2 / shownSystems().length);
  const columns = byStanding(metric).map((system) => partsColumn(metric, system, each));
  const entry = ([part, meaning]) => [html("dt", {}, part), html("dd", {}, meaning && sentence(meaning))];
  const explained = () => [
    html("dl", { class: "parts" }, [...meanings].map(entry)),
    note(tables[0].caption, UNMEASURED_PART),
  ];
  return [
    grid({ id: `parts ${metric.name}`, corner: "Part", rows, columns, width }),
    fold(`parts ${metric.name} meaning`, "What the parts mean", explained),
  ];
}

function scoreCards() {
  const scores = data.metrics.filter((metric) => metric.isScore);
  const across = Math.max(1, Math.min(Math.max(scores.length, 2), Math.floor(pageWidth() / CARD_WIDTH)));
  const width = (pageWidth() - CARD_GAP * (across - 1)) / across - CARD_PADDING;
  const card = (metric) =>
    html(
      "div",
      { class: "card score" },
      html("h3", {}, metricLink(metric, "watch", "card")),
      note(metric.meaning),
      html(
        "ul",
        { class: "bars" },
        byStanding(metric).map((system) => scoreBar(metric, system)),
      ),
      partsTable(metric, width),
    );
  if (!scores.length) return null;
  return [
    html("div", { class: "cards", style: `grid-template-columns: repeat(${across}, 1fr)` }, scores.map(card)),
    note(
      "Scores and their parts run from 0 to 100, where 100 is as good as real video. ",
      "The thin line on a bar shows how uncertain the score is: it is the 95% interval.",
    ),
  ];
}
