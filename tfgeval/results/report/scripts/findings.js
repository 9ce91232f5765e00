// The findings: who leads on each aspect, whether the lead is real, and what is wrong with the input.

const MOST_PROBLEMS = 3;

const measuredOn = (metric) => shownSystems().filter((system) => valueOf(metric, system) !== null);

// An aspect's score; without one, its first metric that ranks the most systems.
function headline(metrics) {
  const measured = metrics.filter((metric) => measuredOn(metric).length);
  const most = Math.max(...measured.map((metric) => standing(metric).ranked.length));
  return (
    measured.find((metric) => metric.isScore) ??
    measured.find((metric) => standing(metric).ranked.length === most)
  );
}

function judgedText(metric, system) {
  const score = metric.scores[system.index];
  return hasOwnSize(score, metric)
    ? `a mean size of ${withUnit(score.size, metric)}`
    : withUnit(score.value, metric);
}

// The three scores have their cards to explain them.
function howToRead(metric) {
  const real = metric.reference === null ? "" : `; the real video has ${withUnit(metric.reference, metric)}`;
  return !metric.isScore && ` (${metric.better.replace(/^\W+/, "")}${real})`;
}

function leadSentence(metric) {
  const { ranked, leader } = standing(metric);
  const link = [
    metricLink(metric, systems.length > 1 ? "differences" : "watch", "finding"),
    howToRead(metric),
  ];
  if (ranked.length < 2) return valuesSentence(metric, link);
  if (!leader) return [strong("No clear leader"), " on ", link, ". ", whyNoLeader(metric)];
  const lead = `The lead over ${withValue(metric, ranked[1])} is real.`;
  return [strong(leader.name), " leads on ", link, ` with ${judgedText(metric, leader)}. `, lead];
}

const withValue = (metric, system) => `${system.name} (${judgedText(metric, system)})`;

function whyNoLeader(metric) {
  const { ranked, close } = standing(metric);
  const best = judgedText(metric, ranked[0]);
  const level = ranked.filter((system) => judgedText(metric, system) === best);
  if (level.length > 1) return `${listing(level.map((system) => system.name))} are level, with ${best}.`;
  const tested = close.some((rival) => contrast(metric, ranked[0], rival).p !== null);
  const rivals = listing(close.map((rival) => withValue(metric, rival)));
  const doubt = tested ? "could be chance" : "cannot be tested on these data";
  const behind = ranked.slice(1).filter((rival) => !close.includes(rival));
  const ahead = behind.length
    ? ` It is clearly ahead of ${listing(behind.map((rival) => withValue(metric, rival)))}.`
    : "";
  return `${ranked[0].name} comes first with ${best}, but its lead over ${rivals} ${doubt}.${ahead}`;
}

// A lone system has no rival to be set against. What costs it most is the next best finding.
function weakestPart(metric) {
  const parts = metric.isScore && shownSystems().length === 1 && partsOf(metric, shownSystems()[0])?.rows;
  const [weakest] = (parts || [])
    .filter(([, value]) => typeof value === "number")
    .sort((a, b) => a[1] - b[1]);
  return weakest?.[1] < 100 && ` Its weakest part is “${weakest[0]}”, with ${number(weakest[1], 0)}.`;
}

function valuesSentence(metric, link) {
  const owner = (system) => (systems.length > 1 ? ` for ${system.name}` : "");
  const values = measuredOn(metric).map(
    (system) => withUnit(valueOf(metric, system), metric) + owner(system),
  );
  return [link, ` is ${listing(values)}.`, weakestPart(metric)];
}

function unrankedSentences(metric) {
  const left = shownSystems().filter(
    (system) => metric.scores[system.index].unranked && metric.direction !== "none",
  );
  const reasons = grouped(left, (system) => metric.scores[system.index].unranked);
  if (shownSystems().length < 2) return [];
  return [...reasons].map(
    ([why, own]) => ` Not ranked: ${listing(own.map((system) => system.name))}. ${sentence(why)}`,
  );
}

function aspectFinding([aspect, metrics]) {
  const metric = headline(metrics);
  return metric && finding(aspect, leadSentence(metric), unrankedSentences(metric));
}

// Where the notices of a kind differ, the first stands for them.
function problemLine({ notices, grave }) {
  const [first] = notices;
  const alike = notices.every((notice) => notice.message === first.message);
  const example = !alike && `For example (${noticeScope([first])}): `;
  return html(
    "p",
    { class: grave && "grave" },
    strong(`${noticeScope(notices)}${alike ? ":" : "."} `),
    example,
    first.message,
  );
}

function inputFinding() {
  const kinds = noticeKinds().filter((kind) => kind.telling);
  if (!kinds.length) return finding("Input", "Nothing was found wrong with the videos.");
  const grave = kinds.filter((kind) => kind.grave);
  const told = kinds.slice(0, Math.max(grave.length, MOST_PROBLEMS));
  const more =
    kinds.length > told.length
      ? `${counted(kinds.length - told.length, "more kind")} of notice`
      : "All notices";
  return finding("Input", told.map(problemLine), html("a", { href: "#notices" }, more));
}

const finding = (topic, ...text) => html("div", {}, html("dt", {}, topic), html("dd", {}, text));

function findingsSection() {
  const judged = data.metrics.filter((metric) => metric.direction !== "none");
  const aspects = metricsBy("aspect", judged.length ? judged : data.metrics);
  return [html("dl", { class: "findings" }, aspects.map(aspectFinding), inputFinding()), scoreCards()];
}
