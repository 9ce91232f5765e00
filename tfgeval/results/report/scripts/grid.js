// A table that sorts, and that never scrolls sideways: columns that do not fit go on in a table below.
//
// A row is { name, head(), chosen }. A column is { name, head, cell(row), key(row), width, chosen, prose }.
// Rows with lower keys come first, and rows without a key last. Grids of one `id` share their order.

const ROW_HEAD_SHARE = 0.26;
const WIDEST_ROW_HEAD = 200;
const LEAST_WIDTH = 50;

const pageWidth = () => document.querySelector("main").clientWidth;

function grid({ id, corner, rows, columns, footer = [], sortable = columns, firstSort, most, width = pageWidth() }) {
  const sort = state.sorts[id] ?? { column: firstSort };
  const byName = { name: "", head: corner, key: (row) => row.name };
  const sorted = sortedRows(rows, [byName, ...sortable].find((column) => column.name === sort.column), sort.reversed);
  const headWidth = Math.min(width * ROW_HEAD_SHARE, WIDEST_ROW_HEAD);
  return fitting(columns, width - headWidth).map((part, place) => {
    const heads = [byName, ...part].map((column) => heading(id, place, column, sort));
    heads[0].style.width = `${headWidth}px`;
    const line = (row) => html("tr", { class: row.chosen && "chosen" }, html("th", { scope: "row" }, row.head?.() ?? row.name), part.map((column) => cell(column, row)));
    const widest = `max-width: ${headWidth + 2 * part.reduce((sum, column) => sum + column.width, 0)}px`;
    return html(
      "table",
      { "data-grid": id, style: widest },
      html("thead", {}, html("tr", {}, heads)),
      html("tbody", {}, sorted.slice(0, most).map(line)),
      html("tfoot", {}, footer.filter((row) => part.some((column) => column.cell(row))).map(line)),
    );
  });
}

// Shows only its first rows, until the reader asks for all.
function shortGrid(table, first) {
  const key = `all rows of ${table.id}`;
  const all = state.opened[key];
  const press = () => choose({ opened: { ...state.opened, [key]: !all } });
  const label = all ? `Show only ${first} rows` : `Show all ${table.rows.length} rows`;
  return [grid({ ...table, most: all ? undefined : first }), table.rows.length > first && button(key, "plain", press, label)];
}

const columnClass = (column) => (column.chosen ? "chosen" : column.prose && "prose");
const cell = (column, row) => html("td", { class: columnClass(column) }, column.cell(row));

function heading(id, place, column, sort) {
  const active = sort.column === column.name;
  const press = () => choose({ sorts: { ...state.sorts, [id]: { column: column.name, reversed: active && !sort.reversed } } });
  const order = active && (sort.reversed ? "descending" : "ascending");
  const content = column.key ? button(`${id} ${place} ${column.name}`, "sort", press, column.head) : column.head;
  return html("th", { scope: "col", class: columnClass(column), style: column.prose && "width: 38%", "aria-sort": order }, content);
}

function sortedRows(rows, column, reversed) {
  if (!column?.key) return rows;
  const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b, undefined, { numeric: true }) : a - b);
  const keyed = rows.filter((row) => column.key(row) != null);
  keyed.sort((a, b) => (reversed ? -1 : 1) * compare(column.key(a), column.key(b)));
  return [...keyed, ...rows.filter((row) => column.key(row) == null)];
}

// The fewest parts of about equal length that fit.
function fitting(columns, room) {
  if (!columns.length) return [[]];
  const widest = Math.max(...columns.filter((column) => !column.prose).map((column) => column.width), LEAST_WIDTH);
  const count = Math.ceil(columns.length / Math.max(1, Math.floor(room / widest)));
  const edge = (part) => Math.ceil((columns.length * part) / count);
  return Array.from({ length: count }, (_, part) => columns.slice(edge(part), edge(part + 1)));
}

// The width that a column needs for its longest number.
const widthFor = (texts, least) => texts.reduce((width, text) => Math.max(width, 14 + 9 * text.length), least);
