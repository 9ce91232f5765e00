// The Clips section: each clip's value on the metric in hand.

const FIRST_CLIPS = 20;

// A cell is [value, key to sort by], or the number of the reason why there is no value.
function clipCell(cell, metric) {
  return Array.isArray(cell)
    ? number(cell[0], metric.digits)
    : reveal("no value", sentence(data.reasons[cell]));
}

function clipColumn(metric, system) {
  const cells = metric.clips[system.index];
  const texts = cells.filter(Array.isArray).map(([value]) => number(value, metric.digits));
  return {
    name: String(system.index + 1),
    head: named(system),
    cell: (clip) => clipCell(cells[clip.index], metric),
    key: (clip) => cells[clip.index][1],
    width: widthFor(system.name, texts, isWide() ? 110 : 56),
  };
}

function realColumn({ realClips, digits }) {
  const cell = (clip) =>
    html(
      "i",
      { class: "quiet" },
      realClips[clip.index] === null ? "none" : number(realClips[clip.index], digits),
    );
  return {
    name: "real",
    head: "Real video",
    cell,
    width: widthFor(
      "",
      realClips.map((value) => number(value, digits)),
      isWide() ? 110 : 56,
    ),
  };
}

function clipRow({ name }, index) {
  const head = () =>
    html("a", { href: "#watch", "data-key": `clip ${index}`, onclick: () => showMoment(index) }, name);
  return { name, index, head, chosen: index === state.clip };
}

function clipsSection() {
  const metric = chosenMetric();
  if (!metric.clips)
    return [
      metricIntro(),
      note("This metric has a value only for the run as a whole, and none for a single clip."),
    ];
  const columns = shownSystems().map((system) => clipColumn(metric, system));
  if (metric.realClips) columns.push(realColumn(metric));
  return [
    metricIntro(),
    note(
      "Press a system's name for its best clips first, and again for its worst. Press a clip to watch it.",
    ),
    shortGrid({ id: "clips", corner: "Clip", rows: data.clips.map(clipRow), columns }, FIRST_CLIPS),
  ];
}
