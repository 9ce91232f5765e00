// The Method section: how each system was scored.

function methodSection() {
  const signature = (metric) => [metric.name, [html("code", {}, metric.signature), " ", metric.conditions]];
  return [
    remarkList(shownSystems().map((system) => [system.name, system.method])),
    fold("signatures", "Signatures", () => [
      note("A signature records how a metric was computed. Only values of one signature can be compared."),
      remarkList(data.metrics.map(signature)),
    ]),
  ];
}
