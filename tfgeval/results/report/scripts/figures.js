// The Figures section: what the metric in hand drew, for the run and for the clip in hand.

const OWN_CLIPS =
  "Figures cover all of a system's clips. Scores cover those that every system has a value for.";

// Lists of { system, figure } that can share a card. Every system's first figure comes before any second one.
function alikeFigures(bySystem, kind) {
  const all = shownSystems().flatMap((system) =>
    bySystem[system.index].map((figure, place) => ({ system, figure, place })),
  );
  const wanted = all.filter(({ figure }) => figure.kind === kind).sort((a, b) => a.place - b.place);
  const likeness = ({ figure }) => JSON.stringify([figure.title, figure.columns ?? fixedLines(figure)]);
  return [...grouped(wanted, likeness).values()];
}

function figureCard(versions, content) {
  const [{ figure, system }] = versions;
  const owner = versions.length === 1 && systems.length > 1 && html("p", { class: "owner" }, named(system));
  return html(
    "figure",
    { class: "card" },
    html("h3", {}, figure.title),
    owner,
    content,
    html("figcaption", {}, figure.caption),
  );
}

function figureCards(metric, bySystem, valueOfSystem) {
  const plots = alikeFigures(bySystem, "plot").map((versions) =>
    figureCard(versions, figurePlot(versions, metric, valueOfSystem)),
  );
  const tables = alikeFigures(bySystem, "table").map((versions) =>
    figureCard(versions, figureTable(versions)),
  );
  const kind = plots.length > 2 ? "cards many" : "cards few";
  return [
    plots.length > 0 && html("div", { class: kind }, plots),
    tables.length > 0 && html("div", { class: "cards" }, tables),
  ];
}

const hasClipFigures = (metric) => Object.keys(metric.clipFigures).length > 0;
const hasFigures = (metric) => metric.figures.flat().length > 0 || hasClipFigures(metric);

function clipFigures(metric) {
  const own = metric.clipFigures[state.clip];
  const valueOfSystem = (system) => metric.clips?.[system.index][state.clip][0];
  const cards = own
    ? figureCards(metric, own, valueOfSystem)
    : note("The page holds no figure of this clip.");
  return [html("h3", {}, "For one clip"), clipDropdown("figure-clip"), cards];
}

function figuresSection() {
  const metric = chosenMetric();
  const others = data.metrics.filter((other) => other !== metric && hasFigures(other));
  return [
    metricIntro(),
    !hasFigures(metric) && note("This metric draws no figure."),
    metric.onCommonClips && metric.figures.flat().length > 0 && note(OWN_CLIPS),
    figureCards(metric, metric.figures, (system) => valueOf(metric, system)),
    hasClipFigures(metric) && clipFigures(metric),
    others.length > 0 &&
      html(
        "p",
        { class: "links" },
        "Other metrics with figures: ",
        others.map((other) => metricLink(other, "figures", "figures")),
      ),
  ];
}
