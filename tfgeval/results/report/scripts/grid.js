// A table that sorts, and that never scrolls sideways: columns that do not fit go on in a table below.
//
// A row is { name, head(), chosen }. A column is { name, head, cell(row), key(row), width, chosen, prose }.
// Rows with lower keys come first, and rows without a key last. Grids of one `id` share their order.

const ROW_HEAD_SHARE = 0.26;
const NARROWEST_ROW_HEAD = 96;
const WIDEST_ROW_HEAD = 200;
const MOST_STRETCH = 2;
const LETTER_WIDTH = 7;
const DIGIT_WIDTH = 9.5;
const LONGEST_WORD = 15;

// `sortable` adds the columns of other grids with this `id`, and `firstSort` names the column to start with.
function grid({
  id,
  corner,
  rows,
  columns,
  footer = [],
  sortable = columns,
  firstSort,
  most,
  width = pageWidth(),
}) {
  const sort = state.sorts[id] ?? { column: firstSort };
  const names = {
    name: "",
    head: corner,
    key: (row) => row.name,
    width: Math.min(Math.max(width * ROW_HEAD_SHARE, NARROWEST_ROW_HEAD), WIDEST_ROW_HEAD),
  };
  const sortColumn = [names, ...sortable].find((column) => column.name === sort.column);
  const shown = sortedRows(rows, sortColumn, sort.reversed).slice(0, most);
  return fitting(columns, width - names.width).map((part, place) => {
    const stretch = Math.min((width - names.width) / totalWidth(part), MOST_STRETCH);
    const widths = [names.width, ...part.map((column) => column.width * stretch)];
    const filled = footer.filter((row) => part.some((column) => column.cell(row)));
    return html(
      "table",
      { "data-grid": id, style: `width: ${widths.reduce((a, b) => a + b)}px` },
      html(
        "colgroup",
        {},
        widths.map((own) => html("col", { style: `width: ${own}px` })),
      ),
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          [names, ...part].map((column) => headingCell(id, place, column, sort)),
        ),
      ),
      html(
        "tbody",
        {},
        shown.map((row) => tableRow(row, part)),
      ),
      html(
        "tfoot",
        {},
        filled.map((row) => tableRow(row, part)),
      ),
    );
  });
}

// Shows only its first rows, until the reader asks for all.
function shortGrid(table, first) {
  const key = `all rows of ${table.id}`;
  const all = state.opened[key];
  const press = () => choose({ opened: { ...state.opened, [key]: !all } });
  const label = all ? `Show only ${first} rows` : `Show all ${table.rows.length} rows`;
  return [
    grid({ ...table, most: all ? undefined : first }),
    table.rows.length > first && button(key, "plain", press, label),
  ];
}

const columnClass = (column) => (column.chosen ? "chosen" : column.prose && "prose");

function tableRow(row, columns) {
  const cells = columns.map((column) => html("td", { class: columnClass(column) }, column.cell(row)));
  return html(
    "tr",
    { class: row.chosen && "chosen" },
    html("th", { scope: "row" }, row.head?.() ?? row.name),
    cells,
  );
}

function headingCell(id, place, column, sort) {
  const active = sort.column === column.name;
  const press = () =>
    choose({ sorts: { ...state.sorts, [id]: { column: column.name, reversed: active && !sort.reversed } } });
  const order = active && (sort.reversed ? "descending" : "ascending");
  const content = column.key
    ? button(`${id} ${place} ${column.name}`, "sort", press, column.head)
    : column.head;
  return html("th", { scope: "col", class: columnClass(column), "aria-sort": order }, content);
}

function sortedRows(rows, column, reversed) {
  if (!column?.key) return rows;
  const compare = (a, b) =>
    typeof a === "string" ? a.localeCompare(b, undefined, { numeric: true }) : a - b;
  const keyed = rows.filter((row) => column.key(row) != null);
  keyed.sort((a, b) => (reversed ? -1 : 1) * compare(column.key(a), column.key(b)));
  return [...keyed, ...rows.filter((row) => column.key(row) == null)];
}

const totalWidth = (columns) => columns.reduce((sum, column) => sum + column.width, 0);

// The fewest parts of about equal length that fit.
function fitting(columns, room) {
  for (let count = 1; ; count++) {
    const edge = (part) => Math.ceil((columns.length * part) / count);
    const parts = Array.from({ length: count }, (_, part) => columns.slice(edge(part), edge(part + 1)));
    if (count >= columns.length || parts.every((part) => totalWidth(part) <= room)) return parts;
  }
}

// The width in which no number breaks, nor any word of the heading but a very long one.
function widthFor(heading, numbers, least) {
  const padding = isWide() ? 16 : 8;
  const longest = (texts) => texts.reduce((length, text) => Math.max(length, text.length), 0);
  const word = Math.min(longest(heading.split(" ")), LONGEST_WORD);
  return Math.max(least, padding + LETTER_WIDTH * word, padding + DIGIT_WIDTH * longest(numbers));
}
