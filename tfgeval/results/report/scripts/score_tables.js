// Systems against metrics, one table for each aspect, with what each metric means below it.
// The report and the leaderboard share these.

const BY_SIZE = "Offsets are judged by their mean size over the clips, so that early and late do not cancel.";

const scoreWidth = () => (isWide() ? 116 : 80);
const hasOwnSize = (score, metric) =>
  score.size != null && number(score.size, metric.digits) !== number(Math.abs(score.value), metric.digits);

// Pairs of a heading and its metrics, by their "aspect" or their "section", which sets the three scores apart.
function metricsBy(field, metrics) {
  const groups = grouped(metrics, (metric) => metric[field]);
  return data.sections
    .filter((heading) => groups.has(heading))
    .map((heading) => [heading, groups.get(heading)]);
}

function scoreCell(score, metric, ...marks) {
  if (score.value === null) return reveal("no value", sentence(score.reason ?? "not scored"));
  const value = html("span", { class: "value" }, number(score.value, metric.digits));
  const interval = score.ci95 && html("span", { class: "interval" }, span(score.ci95, metric.digits));
  const remark = !score.ci95 && score.ci_reason && reveal("no interval", sentence(score.ci_reason));
  const size = hasOwnSize(score, metric) && reveal(`size ${number(score.size, metric.digits)}`, BY_SIZE);
  return [value, interval, remark, size, marks];
}

// How many clips a metric's values rest on, if that is the same for all of them.
function sharedClipCount(metric) {
  const counts = new Set(metric.scores.filter((score) => score.value !== null).map((score) => score.clips));
  return counts.size === 1 ? [...counts][0] : null;
}

const fewerClips = (count, all) =>
  count > 0 && count < all && html("small", { class: "clip-count" }, `on ${count} of ${all} clips`);

// `cell(row)` draws a row's score, and `row.real` marks the row of the real video's values.
function metricColumn(metric, clips, scoreOf, cell) {
  const shared = sharedClipCount(metric);
  const real = () => metric.reference !== null && number(metric.reference, metric.digits);
  const values = metric.scores.filter((score) => score.value !== null);
  return {
    name: metric.name,
    head: [html("b", {}, titled(metric)), html("small", {}, metric.better), fewerClips(shared, clips)],
    cell: (row) =>
      row.real ? real() : [cell(row), shared === null && fewerClips(scoreOf(row).clips, clips)],
    key: (row) => scoreOf(row).key,
    width: widthFor(
      metric.label,
      values.map((score) => number(score.value, metric.digits)),
      scoreWidth(),
    ),
  };
}

// Its name on the command line is told where the label does not show it.
const commandName = (metric) => metric.name !== metric.label && html("code", {}, metric.name);

function glossary(metrics, term) {
  const entry = (metric) =>
    html("div", {}, html("dt", {}, term(metric), " ", commandName(metric)), html("dd", {}, metric.meaning));
  return html("dl", { class: "glossary" }, metrics.map(entry));
}

function scoreTables({ id, metrics, rows, column, term, firstSort, footer }) {
  const columns = new Map(metrics.map((metric) => [metric, column(metric)]));
  const sortable = [...columns.values()];
  return metricsBy("section", metrics).map(([section, own]) => {
    const content = () => [
      grid({
        id,
        corner: "System",
        rows,
        columns: own.map((metric) => columns.get(metric)),
        sortable,
        firstSort,
        footer,
      }),
      glossary(own, term),
    ];
    const openAtFirst = isWide() || own.some((metric) => metric.name === firstSort);
    return fold(
      `${id} ${section}`,
      [section, html("small", {}, counted(own.length, "metric"))],
      content,
      openAtFirst,
    );
  });
}
