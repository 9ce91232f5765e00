// A metric's plot. `versions` holds the { system, figure } of one title, to lay over each other.

const DASHES = [null, "7 4", "2 3", "9 3 2 3"];
const FIXED_LOOKS = { real: { colour: "var(--ink)" }, guide: { colour: "var(--quiet)", dash: "5 4" } };

// The real lines and the guides. Only plots that have them alike are laid over each other.
const fixedLines = (plot) => plot.lines.filter((line) => line.role !== "generated");

function styledLines(versions) {
  const ownLines = ({ system, figure }) =>
    figure.lines
      .filter((line) => line.role === "generated")
      .map((line, place) => ({
        ...line,
        colour: system.colour,
        dash: DASHES[place % DASHES.length],
        label: systems.length > 1 ? `${system.name}: ${line.label}` : line.label,
      }));
  const fixed = fixedLines(versions[0].figure).map((line) => ({ ...line, ...FIXED_LOOKS[line.role] }));
  return [...fixed, ...versions.flatMap(ownLines)];
}

// Each word is written once, at the first dot that has it.
function dots(lines, x, y) {
  const written = new Set();
  const dot = (line, point, place) => {
    const [cx, cy, word] = [x(line.x[point]), y(line.y[point]), line.mark_labels[place]];
    const anchor = cx < x.from + 40 ? "start" : cx > x.to - 40 ? "end" : "middle";
    const isNew = word && !written.has(`${place} ${word}`);
    written.add(`${place} ${word}`);
    return [
      svg("circle", { cx, cy, r: 4, style: `fill: ${line.colour}` }),
      isNew && svg("text", { class: "label", x: cx, y: cy + 17, "text-anchor": anchor }, word),
    ];
  };
  return lines.map((line) =>
    line.marks.filter((point) => point in line.x).map((point, place) => dot(line, point, place)),
  );
}

// The value that the tables show, as an upright line for each system.
function valueMarks(versions, metric, valueOfSystem) {
  const marked = versions.filter(({ system, figure }) => figure.value_on_x && valueOfSystem(system) != null);
  return marked.map(({ system }) => {
    const value = valueOfSystem(system);
    return {
      value,
      colour: system.colour,
      dash: "2 3",
      label: `${system.name} in the table: ${withUnit(value, metric)}`,
    };
  });
}

function figurePlot(versions, metric, valueOfSystem) {
  const { title, x_label, y_label, equal_axes } = versions[0].figure;
  const [lines, marks] = [styledLines(versions), valueMarks(versions, metric, valueOfSystem)];
  const xRange = extent([...lines.flatMap((line) => line.x), ...marks.map((mark) => mark.value)], 0.03);
  const yRange = extent(
    lines.flatMap((line) => line.y),
    lines.some((line) => line.mark_labels.length) ? 0.16 : 0.06,
  );
  const plot = plotArea(280, title, (width, height) => {
    const { x, y, frame } = axes({
      width,
      height,
      xRange,
      yRange,
      xTitle: x_label,
      yTitle: y_label,
      equal: equal_axes,
    });
    const path = (line) =>
      svg("path", {
        class: "line",
        d: linePath(line, x, y),
        "stroke-dasharray": line.dash,
        style: `stroke: ${line.colour}`,
      });
    const upright = ({ value, colour, dash }) =>
      svg("line", {
        class: "value-mark",
        x1: x(value),
        x2: x(value),
        y1: y.from,
        y2: y.to,
        "stroke-dasharray": dash,
        style: `stroke: ${colour}`,
      });
    return [frame, lines.map(path), marks.map(upright), dots(lines, x, y)];
  });
  return [plot, legend([...lines, ...marks])];
}
