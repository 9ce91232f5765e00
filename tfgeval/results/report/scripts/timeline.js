// The metric in hand along the clip in hand. A click goes to that moment.

const GAP_STEPS = 4;
const FEW_POINTS = 20;

// A line breaks where rows lie several usual steps apart. Few rows are drawn as dots.
function timelineMarks(line, system, x, y) {
  const style = `stroke: ${system.colour}`;
  if (line.x.length < FEW_POINTS)
    return svg("path", { class: "line dots", d: linePath(line, x, y, () => true), style });
  const steps = line.x.slice(1).map((time, row) => time - line.x[row]);
  const usual = [...steps].sort((a, b) => a - b)[steps.length >> 1];
  return svg("path", {
    class: "line",
    d: linePath(line, x, y, (row) => !line.thinned && steps[row - 1] > GAP_STEPS * usual),
    style,
  });
}

// The value of the row at that time, or null where no row is.
function rowValueAt(line, time, tolerance) {
  const row = line ? line.x.findIndex((rowTime) => Math.abs(rowTime - time) <= tolerance) : -1;
  return row < 0 ? null : line.y[row];
}

const hasTimelines = (metric) => Object.keys(metric.timelines).length > 0;

let placeCursor = () => {};

function timeline(metric, clip, lines) {
  const drawn = shownSystems().filter((system) => lines[system.index]);
  const times = [0, clip.seconds, ...drawn.flatMap((system) => lines[system.index].x)];
  const yRange = extent(drawn.flatMap((system) => lines[system.index].y));
  const plot = plotArea(drawn.length ? 210 : 76, `${metric.label} along ${clip.name}`, (width, height) => {
    const [xRange, xTitle] = [extent(times, 0), "Seconds into the clip"];
    const { x, y, frame } = drawn.length
      ? axes({ width, height, xRange, yRange, xTitle, yTitle: titled(metric) })
      : bareAxis(width, height, xRange, xTitle);
    const band = (kind, start, end, more) =>
      svg("rect", {
        class: kind,
        x: x(start),
        width: x(end) - x(start),
        y: y.to,
        height: y.from - y.to,
        ...more,
      });
    const cursor = svg("line", { class: "cursor", y1: y.from, y2: y.to });
    const onclick = (event) => goTo(x.valueAt(event.clientX - plot.getBoundingClientRect().left));
    placeCursor = () => cursor.setAttribute("transform", `translate(${x(player.time)})`);
    placeCursor();
    return [
      clip.excerpts.map(({ start, end }) => band("filmed", start, Math.min(end, x.high))),
      frame,
      drawn.map((system) => timelineMarks(lines[system.index], system, x, y)),
      cursor,
      band("pressable", x.low, x.high, { onclick }),
    ];
  });
  plot.id = "timeline";
  return [
    plot,
    drawn.length > 1 && legend(drawn.map((system) => ({ colour: system.colour, label: system.name }))),
  ];
}

function bareAxis(width, height, xRange, title) {
  const [x, y] = [scale(xRange, [14, width - 14]), scale([0, 1], [height - 40, 6])];
  return { x, y, frame: xAxis(x, y.to, y.from, title) };
}
