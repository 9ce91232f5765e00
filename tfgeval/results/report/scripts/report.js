// Starts the report, at the worst moment of its first metric.

const withMetric = (part) => () =>
  chosenMetric() && data.clips.length ? part() : note("No metric has a value. The notices say why.");

startPage(
  {
    controls,
    findings: findingsSection,
    watch: withMetric(watchSection),
    scores: withMetric(scoresSection),
    differences: withMetric(differencesSection),
    clips: withMetric(clipsSection),
    figures: withMetric(figuresSection),
    notices: noticesSection,
    method: methodSection,
  },
  { ...data.opening, hidden: [], baseline: 0, speed: "1" },
);
if (data.clips.length) showMoment(state.clip, state.clip === data.opening.clip ? data.opening.time : null);
