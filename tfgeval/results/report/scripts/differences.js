// The Differences section: on the metric in hand, each system against a baseline of the reader's choice.

const ROW_HEIGHT = 40;
const HALVES_GAP = 24;

const chosenBaseline = () => (isShown(state.baseline) ? systems[state.baseline] : shownSystems()[0]);

function intervalRow(metric, system, x, top) {
  const { value, ci95 } = metric.scores[system.index];
  const y = top + 28;
  const room = Math.floor((x.to - x.from) / CHARACTER_WIDTH) - 14;
  const name = system.name.length > room ? `${system.name.slice(0, room - 1)}…` : system.name;
  const label = `${name}: ${withUnit(value, metric)}`;
  const half = (CHARACTER_WIDTH * label.length) / 2;
  const middle = Math.max(Math.min(x(value), x.to - half), x.from + half);
  return svg(
    "g",
    { class: "interval-row", style: `color: ${system.colour}` },
    svg("text", { class: "label", x: middle, y: top + 17, "text-anchor": "middle" }, label),
    ci95 && svg("line", { x1: x(ci95[0]), x2: x(ci95[1]), y1: y, y2: y }),
    svg("circle", { cx: x(value), cy: y, r: 5 }),
  );
}

function intervalPlot(metric) {
  const drawn = byStanding(metric).filter((system) => valueOf(metric, system) !== null);
  const target = metric.reference ?? (metric.direction === "zero" ? 0 : null);
  const values = drawn.flatMap((system) => [
    valueOf(metric, system),
    ...(metric.scores[system.index].ci95 ?? []),
  ]);
  const bottom = ROW_HEIGHT * drawn.length + 6;
  const plot = plotArea(bottom + 40, `${metric.label} of each system`, (width) => {
    const x = scale(extent(target === null ? values : [...values, target]), [12, width - 14]);
    return [
      xAxis(x, 0, bottom, titled(metric)),
      target !== null && svg("line", { class: "target", x1: x(target), x2: x(target), y1: 0, y2: bottom }),
      drawn.map((system, place) => intervalRow(metric, system, x, ROW_HEIGHT * place)),
    ];
  });
  const dashed =
    target !== null && ` The dashed line is ${metric.reference === null ? "0" : "the real video"}.`;
  const bySize = metric.scores.some((score) => score.size !== null) && ` ${BY_SIZE}`;
  return html(
    "figure",
    { class: "card" },
    plot,
    html("figcaption", {}, "Each dot is a system's value, and its line the 95% interval.", dashed, bySize),
  );
}

function differenceCell({ difference, ci95, reason, of_distance, clips }, metric) {
  if (difference === null) return reveal("no value", sentence(reason));
  return [
    html("span", { class: "value" }, number(difference, metric.digits, true)),
    ci95 && html("span", { class: "interval" }, span(ci95, metric.digits, true)),
    of_distance &&
      html("span", { class: "interval" }, `in distance from ${metric.direction === "zero" ? "0" : "real"}`),
    fewerClips(clips, data.clips.length),
  ];
}

function verdictCell({ verdict, reason, difference }) {
  if (reason && difference !== null) return reveal(verdict, sentence(reason));
  return html(
    "span",
    { class: ["better", "worse"].includes(verdict) ? `verdict ${verdict}` : "quiet" },
    verdict,
  );
}

const chanceCell = ({ p }) => (p === null ? html("span", { class: "quiet" }, "not tested") : chance(p));

// The verdict comes first, so that it stays beside the system's name on any screen.
function contrastTable(metric, width) {
  const found = (system) => contrast(metric, system, chosenBaseline());
  const column = (field, head, cell, share) => ({
    name: field,
    head,
    cell: (system) => cell(found(system), metric),
    key: (system) => found(system)[field],
    width: width * share,
  });
  const columns = [
    column("verdict", "Verdict", verdictCell, 0.23),
    column("difference", titled({ ...metric, label: "Difference" }), differenceCell, 0.3),
    column("p", "p", chanceCell, 0.17),
  ];
  return grid({
    id: "differences",
    corner: "System",
    rows: byStanding(metric).filter(found),
    columns,
    width,
  });
}

function differencesSection() {
  const metric = chosenMetric();
  if (shownSystems().length < 2) return note("Show two systems or more to compare them.");
  const entries = shownSystems().map((system) => [String(system.index), system.name]);
  const beside = isWide();
  const baseline = dropdown(
    "baseline",
    "Baseline",
    [["", entries]],
    String(chosenBaseline().index),
    (index) => choose({ baseline: Number(index) }),
  );
  const table = contrastTable(metric, beside ? (pageWidth() - HALVES_GAP) / 2 : pageWidth());
  const late =
    metric.lateClips.length > 0 &&
    note(`The tests leave out ${listing(metric.lateClips)}, where the real video is out of sync.`);
  return [
    metricIntro(),
    html("div", { class: beside && "halves" }, intervalPlot(metric), html("div", {}, baseline, table, late)),
  ];
}
