// The Figures section: what the metric in hand drew, for the run and for the clip in hand.

const OWN_CLIPS =
  "Figures cover all of a system's clips. Scores cover those that every system has a value for.";

// The systems' figures of one kind and title share a card. Plots come first.
function figureCards(metric, bySystem, valueOfSystem) {
  const all = shownSystems().flatMap((system) =>
    bySystem[system.index].map((figure) => ({ system, figure })),
  );
  const alike = [
    ...grouped(all, ({ figure }) => JSON.stringify([figure.kind, figure.title, figure.columns])).values(),
  ];
  const [plots, tables] = ["plot", "table"].map((kind) =>
    alike.filter(([{ figure }]) => figure.kind === kind),
  );
  const card = ([{ figure }], content) =>
    html(
      "figure",
      { class: "card" },
      html("h3", {}, figure.title),
      html("figcaption", {}, figure.caption),
      content,
    );
  return [
    plots.length > 0 &&
      html(
        "div",
        { class: "cards plots" },
        plots.map((versions) => card(versions, figurePlot(versions, metric, valueOfSystem))),
      ),
    tables.length > 0 &&
      html(
        "div",
        { class: "cards" },
        tables.map((versions) => card(versions, figureTable(versions))),
      ),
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
