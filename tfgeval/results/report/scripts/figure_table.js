// A metric's table. `versions` holds the { system, figure } that share its title, which are set side by side.

const DECIMALS = 3;
const PROSE_WIDTH = 240;
const FIRST_ROWS = 10;

// By the first cell of each row, and by how often that cell has come before.
function recordsByKey(figure) {
  const alike = grouped(figure.rows, (record) => String(record[0]));
  return new Map(
    [...alike].flatMap(([name, records]) => records.map((record, nth) => [`${nth} ${name}`, record])),
  );
}

function valueColumn(name, head, rows, valueOfRow) {
  const numbers = rows.map(valueOfRow).filter((value) => typeof value === "number");
  const digits = numbers.every(Number.isInteger) ? 0 : DECIMALS;
  const text = (value) =>
    typeof value === "number" ? number(value, digits) : (value ?? html("span", { class: "quiet" }, "none"));
  const prose = !numbers.length;
  return {
    name,
    head,
    prose,
    cell: (row) => text(valueOfRow(row)),
    key: valueOfRow,
    width: prose ? PROSE_WIDTH : widthFor("", numbers.map(text), isWide() ? 96 : 76),
  };
}

// A column of words that the systems agree on is shown once; any other, once for each system.
function sharedColumns(versions, records, rows, head, place) {
  const values = (row) =>
    records.map((own) => own.get(row.key)?.[place]).filter((value) => value !== undefined);
  const agreed = rows.every((row) =>
    values(row).every((value) => typeof value === "string" && value === values(row)[0]),
  );
  if (agreed || systems.length === 1)
    return [valueColumn(String(place), head, rows, (row) => values(row)[0])];
  return versions.map(({ system }, version) =>
    valueColumn(
      `${place} ${system.index}`,
      [head, html("small", {}, named(system))],
      rows,
      (row) => records[version].get(row.key)?.[place],
    ),
  );
}

function figureTable(versions) {
  const { title, columns: heads } = versions[0].figure;
  const records = versions.map(({ figure }) => recordsByKey(figure));
  const names = new Map(records.flatMap((own) => [...own].map(([key, record]) => [key, String(record[0])])));
  const rows = [...names].map(([key, name]) => ({ key, name }));
  const columns = heads.flatMap((head, place) =>
    place ? sharedColumns(versions, records, rows, head, place) : [],
  );
  return shortGrid(
    { id: `figure ${title}`, corner: heads[0], rows, columns, width: pageWidth() - CARD_PADDING },
    FIRST_ROWS,
  );
}
