// The Scores section: all metrics, and the metric in hand by group.

function scoreMarks(metric, system) {
  const score = metric.scores[system.index];
  const baseline = chosenBaseline();
  const verdict = shownSystems().length > 1 && contrast(metric, system, baseline)?.verdict;
  const arrow = { better: "▲ better", worse: "▼ worse" }[verdict];
  const unranked =
    score.unranked && score.value !== null && metric.direction !== "none" && systems.length > 1;
  return [
    arrow && html("span", { class: `verdict ${verdict}` }, arrow),
    unranked && reveal("not ranked", sentence(score.unranked)),
  ];
}

function scoreColumn(metric) {
  const { leader } = standing(metric);
  const scoreOf = (system) => metric.scores[system.index];
  const cell = (system) =>
    html(
      "div",
      { class: leader?.index === system.index && "best" },
      scoreCell(scoreOf(system), metric, scoreMarks(metric, system)),
    );
  return { ...metricColumn(metric, data.clips.length, scoreOf, cell), chosen: metric === chosenMetric() };
}

function groupTable() {
  const metric = chosenMetric();
  const rows = metric.groups;
  const columns = shownSystems().map((system) => ({
    name: String(system.index + 1),
    head: named(system),
    cell: (group) => scoreCell(group.scores[system.index], metric),
    key: (group) => group.scores[system.index].key,
    width: widthFor(system.name, [], scoreWidth()),
  }));
  return (
    rows.length > 0 && [
      html("h3", {}, `${titled(metric)} by group`),
      grid({ id: "groups", corner: "Group", rows, columns }),
    ]
  );
}

function scoresSection() {
  const arrows = [
    html("b", { class: "better" }, "▲ better"),
    " and ",
    html("b", { class: "worse" }, "▼ worse"),
  ];
  return [
    shownSystems().length > 1 &&
      note(
        arrows,
        " mark a clear difference from the baseline, ",
        strong(chosenBaseline().name),
        ". Among twenty metrics, one mark may be chance.",
      ),
    scoreTables({
      id: "scores",
      metrics: data.metrics,
      rows: systemRows(),
      footer: [{ real: true, name: "Real video" }],
      column: scoreColumn,
      term: (metric) => metricLink(metric, "watch", "glossary"),
      firstSort: state.metric,
    }),
    groupTable(),
  ];
}
