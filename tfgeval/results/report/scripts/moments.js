// Each system's worst moments on the metric in hand.

function momentButton(metric, system, { clip, time, value }, place) {
  const press = () => {
    showMoment(clip, time, String(system.index));
    document.getElementById("stage").scrollIntoView({ block: "nearest" });
  };
  const where = data.clips[clip].name + (time === null ? "" : ` at ${seconds(time)}`);
  return button(
    `moment ${system.index} ${place}`,
    "plain moment",
    press,
    strong(withUnit(value, metric)),
    html("span", {}, where),
  );
}

function worstMoments(metric) {
  const owners = shownSystems().filter((system) => metric.moments[system.index].length);
  const row = (system) =>
    html(
      "li",
      {},
      named(system),
      html(
        "div",
        {},
        metric.moments[system.index].map((moment, place) => momentButton(metric, system, moment, place)),
      ),
    );
  const kind = hasTimelines(metric) ? "moments" : "clips";
  return (
    owners.length > 0 && [
      html("h3", {}, `Worst ${kind} by ${metric.label}`),
      html("ul", { class: "moments" }, owners.map(row)),
    ]
  );
}
