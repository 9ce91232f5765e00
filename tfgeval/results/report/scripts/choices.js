// The systems and the metric in hand, and the bar that chooses them.

const COLOURS = 10;

const systems = data.systems.map((system, index) => ({
  ...system,
  index,
  colour: `var(--system-${index % COLOURS})`,
}));
const metricsByName = new Map(data.metrics.map((metric) => [metric.name, metric]));

const isShown = (index) => !state.hidden.includes(index);
const shownSystems = () => systems.filter((system) => isShown(system.index));
const chosenMetric = () => metricsByName.get(state.metric);

const swatch = (colour) => html("span", { class: "swatch", style: `background: ${colour}` });
const named = (system) => html("span", { class: "system" }, swatch(system.colour), system.name);
const systemRows = () => shownSystems().map((system) => ({ ...system, head: () => named(system) }));

// Chooses a metric and goes to a section that shows it.
function metricLink(metric, section, place) {
  const onclick = () => choose({ metric: metric.name });
  return html("a", { href: `#${section}`, "data-key": `${place} ${metric.name}`, onclick }, metric.label);
}

// Says which metric a section shows, and what it means.
function metricIntro() {
  const metric = chosenMetric();
  return html(
    "p",
    { class: "intro" },
    html("b", {}, metric.label),
    " ",
    html("span", { class: "tag" }, metric.better),
    " ",
    metric.meaning,
  );
}

function systemBox(system) {
  const show = (shown) =>
    choose({
      hidden: shown
        ? state.hidden.filter((index) => index !== system.index)
        : [...state.hidden, system.index],
    });
  const label = checkbox(
    `system ${system.index}`,
    isShown(system.index),
    show,
    html("span", {}, system.name),
  );
  label.style.accentColor = system.colour;
  label.control.disabled = isShown(system.index) && shownSystems().length === 1;
  return label;
}

function controls() {
  const entries = metricsBy("section", data.metrics).map(([section, own]) => [
    section,
    own.map((metric) => [metric.name, metric.label]),
  ]);
  return [
    systems.length > 1 &&
      html("div", { id: "systems", role: "group", "aria-label": "Systems to show" }, systems.map(systemBox)),
    data.metrics.length > 0 &&
      dropdown("metric", "Metric", entries, state.metric, (metric) => choose({ metric })),
  ];
}
