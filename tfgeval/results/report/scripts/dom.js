// Building elements. Strings always become text nodes, so users' text stays text.

const data = JSON.parse(document.getElementById("data").textContent);

const WIDE_PAGE = 700;
const CARD_PADDING = 2 * 15;

const pageWidth = () => document.querySelector("main").clientWidth;
const isWide = () => pageWidth() > WIDE_PAGE;

function withContent(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

// Children may be nested lists; empty ones (null, false, "") are left out.
const html = (tag, attributes = {}, ...children) =>
  withContent(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  withContent(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const strong = (text) => html("b", {}, text);
const note = (...text) => html("p", { class: "note" }, text);

// `key` names a control, so that it keeps the keyboard's focus when the page is drawn again.
const button = (key, kind, onclick, ...content) =>
  html("button", { type: "button", class: kind, "data-key": key, onclick }, content);

// `groups` maps a heading, or "" for none, to a list of [value, text].
function dropdown(key, label, groups, chosen, onChoice) {
  const option = ([value, text]) => html("option", { value, selected: value === chosen }, text);
  const options = [...groups].map(([heading, entries]) =>
    heading ? html("optgroup", { label: heading }, entries.map(option)) : entries.map(option),
  );
  const onchange = (event) => onChoice(event.target.value);
  const select = html("select", { id: key, "data-key": key, autocomplete: "off", onchange }, options);
  return html("label", { class: "field" }, html("span", {}, label), select);
}

function checkbox(key, checked, onChoice, ...label) {
  const onchange = (event) => onChoice(event.target.checked);
  const box = html("input", { type: "checkbox", "data-key": key, autocomplete: "off", checked, onchange });
  return html("label", { class: "check" }, box, label);
}

// Text that opens by touch, mouse or keyboard.
const reveal = (summary, ...text) =>
  html("details", { class: "reveal" }, html("summary", {}, summary), html("p", {}, text));

// `entries` are pairs of a heading and a text.
const remarkList = (entries) =>
  html(
    "ul",
    { class: "remarks" },
    entries.map(([head, text]) => html("li", {}, strong(`${head}: `), text)),
  );

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
