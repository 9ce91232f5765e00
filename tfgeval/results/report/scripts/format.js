// Numbers and lists as text.

const MOST_DECIMALS = 6;

function number(value, digits, plus = false) {
  const size = digits > MOST_DECIMALS ? Math.abs(value).toExponential(3) : Math.abs(value).toFixed(digits);
  const sign = Number(size) === 0 ? "" : value < 0 ? "−" : plus ? "+" : "";
  return sign + size;
}

const withUnit = (value, metric) =>
  [number(value, metric.digits), metric.unit].filter(Boolean).join("\u00a0");
const span = ([low, high], digits, plus) => `${number(low, digits, plus)} to ${number(high, digits, plus)}`;
const seconds = (time) => `${time.toFixed(2)}\u00a0s`;
const chance = (p) => (p < 0.001 ? "<\u00a00.001" : p.toFixed(3));
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const titled = (metric) => (metric.unit ? `${metric.label} (${metric.unit})` : metric.label);

function sentence(text) {
  const ended = /[.!?]$/.test(text) ? text : `${text}.`;
  // The first word may be a name, such as a system's, which must keep its spelling.
  return ended.replace(
    /^(a|an|the|it|its|no|there|too|only|every|this|not)\b/,
    (word) => word[0].toUpperCase() + word.slice(1),
  );
}

function listing(names, most = 4) {
  const told = names.length > most ? [...names.slice(0, most - 1), `${names.length - most + 1} more`] : names;
  return told.length > 1 ? `${told.slice(0, -1).join(", ")} and ${told.at(-1)}` : told.join("");
}
