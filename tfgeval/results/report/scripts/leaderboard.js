// The leaderboard: the measured rows of each data set, and apart from them the figures that papers report.

function place({ rank, unranked }) {
  if (!rank) return unranked && reveal("not ranked", sentence(unranked));
  const [best, worst] = rank;
  return html("span", { class: "place" }, best === worst ? `place ${best}` : `tie ${best}–${worst}`);
}

function rankedColumn(metric, clips) {
  const scoreOf = (row) => metric.scores[row.index];
  const rivals = metric.scores.filter((score) => score.rank).length;
  const cell = (row) => {
    const score = scoreOf(row);
    return html(
      "div",
      { class: rivals > 1 && score.rank?.[1] === 1 && "best" },
      scoreCell(score, metric, rivals > 1 && place(score)),
    );
  };
  return metricColumn(metric, clips, scoreOf, cell);
}

function ranking({ title, clips, rows, metrics, notes }, index) {
  const tables = scoreTables({
    id: `ranking ${index}`,
    metrics,
    rows: rows.map((name, index) => ({ name, index })),
    column: (metric) => rankedColumn(metric, clips),
    term: (metric) => metric.label,
    firstSort: metrics[0]?.name,
  });
  return html(
    "section",
    {},
    html("h2", {}, title),
    tables,
    notes.map((text) => note(text)),
  );
}

// A cell is { text, value }.
function reported({ title, columns, rows, notes }, index) {
  const column = (head, place) => ({
    name: String(place),
    head,
    cell: (row) => row.cells[place].text,
    key: (row) => row.cells[place].value,
    width: widthFor(
      head,
      rows.map((cells) => cells[place].text),
      60,
    ),
  });
  const named = rows.map((cells) => ({ cells, name: cells[0].text }));
  const table = grid({
    id: `paper ${index}`,
    corner: columns[0],
    rows: named,
    columns: columns.map(column).slice(1),
  });
  return html(
    "section",
    {},
    html("h2", {}, title),
    table,
    notes.map((text) => note(text)),
  );
}

startPage({ board: () => [data.rankings.map(ranking), data.reported.map(reported)] });
