// Who leads among the systems shown. The order and every verdict were decided when the page was written.

const valueOf = (metric, system) => metric.scores[system.index].value;

// `system` minus `baseline`, or nothing where the two were not tested.
const contrast = (metric, system, baseline) => metric.contrasts[system.index][baseline.index];

// The ranked systems, best first, and those of the others that the first is not clearly better than.
function standing(metric) {
  const ranked = metric.order.filter(isShown).map((index) => systems[index]);
  const close = ranked.slice(1).filter((rival) => contrast(metric, ranked[0], rival)?.verdict !== "better");
  return { ranked, close, leader: ranked.length > 1 && !close.length ? ranked[0] : null };
}

// The systems shown as rows of a grid, best first and the unranked last.
function byStanding(metric) {
  const place = (row) =>
    metric.order.includes(row.index) ? metric.order.indexOf(row.index) : systems.length;
  return systemRows().sort((a, b) => place(a) - place(b));
}
