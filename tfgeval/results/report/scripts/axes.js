// The frame of a plot: scales, ticks and the titles of its axes.

const TICK_SPACING = { x: 80, y: 45 };
const CHARACTER_WIDTH = 7;

// A plot is drawn at the size that it gets on the page, so that its text keeps its size.
function plotArea(height, description, draw) {
  const holder = html("div", { class: "plot", style: `height: ${height}px` });
  new ResizeObserver(([{ contentRect }], observer) => {
    const { width } = contentRect;
    if (!holder.isConnected) observer.disconnect();
    else if (width)
      holder.replaceChildren(
        svg("svg", { width, height, role: "img", "aria-label": description }, draw(width, height)),
      );
  }).observe(holder);
  return holder;
}

function extent(values, margin = 0.06) {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  if (!values.length) return [0, 1];
  const room = (high - low) * margin || (high === low ? Math.abs(high) * 0.1 || 1 : 0);
  return [low - room, high + room];
}

function scale([low, high], [from, to]) {
  const place = (value) => from + ((value - low) / (high - low)) * (to - from);
  const valueAt = (pixel) => low + ((pixel - from) / (to - from)) * (high - low);
  return Object.assign(place, { low, high, from, to, valueAt });
}

// Round values, 1, 2 or 5 times a power of ten apart.
function ticks([low, high], most) {
  const least = (high - low) / Math.max(most, 3);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const first = Math.ceil(low / step);
  const values = Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, index) => (first + index) * step,
  );
  return values.map((value) => ({ value, text: number(value, digits) }));
}

function xAxis(x, top, bottom, title) {
  const tick = ({ value, text }) => [
    svg("line", { class: "rule", x1: x(value), x2: x(value), y1: top, y2: bottom }),
    svg("text", { class: "tick", x: x(value), y: bottom + 16, "text-anchor": "middle" }, text),
  ];
  return [
    ticks([x.low, x.high], (x.to - x.from) / TICK_SPACING.x + 1).map(tick),
    svg("text", { class: "x-title", x: (x.from + x.to) / 2, y: bottom + 34, "text-anchor": "middle" }, title),
  ];
}

// The y axis has its title on top, where it reads without a turn of the head.
function axes({ width, height, xRange, yRange, xTitle, yTitle, equal = false }) {
  const [top, bottom, right] = [28, height - 40, width - 14];
  const yTicks = (range) => ticks(range, (bottom - top) / TICK_SPACING.y + 1);
  const left = 12 + CHARACTER_WIDTH * Math.max(3, ...yTicks(yRange).map((tick) => tick.text.length));
  if (equal) [xRange, yRange] = equalRanges(xRange, yRange, (right - left) / (bottom - top));
  const [x, y] = [scale(xRange, [left, right]), scale(yRange, [bottom, top])];
  const tick = ({ value, text }) => [
    svg("line", { class: "rule", x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { class: "tick", x: left - 6, y: y(value) + 4, "text-anchor": "end" }, text),
  ];
  const frame = [
    xAxis(x, top, bottom, xTitle),
    yTicks(yRange).map(tick),
    svg("text", { class: "y-title", x: 0, y: 13 }, yTitle),
  ];
  return { x, y, frame };
}

// One of the ranges widened, so that a unit is as long across as it is up. Spare height goes mostly on top.
function equalRanges([left, right], [bottom, top], shape) {
  const across = Math.max(right - left, (top - bottom) * shape);
  const floor = bottom - 0.08 * (across / shape - (top - bottom));
  return [
    [(left + right - across) / 2, (left + right + across) / 2],
    [floor, floor + across / shape],
  ];
}

// `breaks(index)` says that the line does not lead to that point.
function linePath(line, x, y, breaks = () => false) {
  const step = (value, index) =>
    `${index && !breaks(index) ? "L" : "M"}${x(value).toFixed(1)},${y(line.y[index]).toFixed(1)}h0`;
  return line.x.map(step).join("");
}

const legend = (entries) =>
  html(
    "ul",
    { class: "legend" },
    entries.map(({ colour, dash, label }) => html("li", {}, lineSample(colour, dash), label)),
  );

const lineSample = (stroke, dash) =>
  svg(
    "svg",
    { width: 22, height: 10, "aria-hidden": "true" },
    svg("line", {
      x1: 0,
      x2: 22,
      y1: 5,
      y2: 5,
      "stroke-width": 2.5,
      "stroke-dasharray": dash,
      style: `stroke: ${stroke}`,
    }),
  );
