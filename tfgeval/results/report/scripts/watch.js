// The Watch section: the videos of the clip in hand, their timeline, and the worst moments of the metric in hand.

const SPEEDS = [["1", "Normal"], ["0.5", "Half"], ["0.25", "Quarter"]];

const HAIR = 0.1; // of a frame: times are stored rounded
const NO_ZOOM = "There is no zoom on the mouth: no face was found, or the face detector was not on the machine that wrote this page.";

const chosenClip = () => data.clips[state.clip];
const togglePlay = () => (video.paused ? play() : video.pause());

// Of excerpts that overlap, the one that has the time nearest its middle.
function excerptAt(time) {
  const offCentre = ({ start, end }) => Math.abs(time - (start + end) / 2);
  const holding = chosenClip().excerpts.filter(({ start, end, rate }) => start <= time + HAIR / rate && time + HAIR / rate < end);
  return holding.sort((a, b) => offCentre(a) - offCentre(b))[0] ?? null;
}

const heardOwners = (excerpt) => shownOwners().filter((owner) => owner in (excerpt?.soundBoxes ?? {}));

function heardOwner(excerpt) {
  const owners = heardOwners(excerpt);
  return owners.includes(state.heard) ? state.heard : (owners.find((owner) => owner !== REFERENCE) ?? owners[0]);
}

// Goes to the frame that shows at that time.
function goTo(time) {
  const excerpt = excerptAt(time);
  const another = excerpt !== player.excerpt;
  cue(excerpt, heardOwner(excerpt), excerpt ? Math.floor(time * excerpt.rate + HAIR) / excerpt.rate : time);
  if (another) draw();
  else player.onFrame();
}

// Playing goes on into the next excerpt if that follows without a gap, and otherwise starts again.
video.addEventListener("ended", () => {
  const { start, end } = player.excerpt;
  goTo(excerptAt(end) ? end : start);
  play();
});

// Without a time, goes to the clip's first excerpt.
function showMoment(clip, time, heard = state.heard) {
  Object.assign(state, { clip, heard });
  goTo(time ?? chosenClip().excerpts[0]?.start ?? 0);
  choose({});
}

function clipDropdown(key) {
  const entries = data.clips.map((clip, index) => [String(index), clip.name + (clip.excerpts.length || !data.hasVideo ? "" : " (no video)")]);
  return dropdown(key, "Clip", [["", entries]], String(state.clip), (index) => showMoment(Number(index)));
}

function transport() {
  const { excerpt } = player;
  const step = (frames) => () => {
    video.pause();
    const time = player.time + frames / excerpt.rate;
    if (excerptAt(time)) goTo(time);
  };
  const sounds = heardOwners(excerpt).map((owner) => [owner, ownerName(owner)]);
  const playButton = button("play", "primary", togglePlay);
  const clock = html("output", { id: "clock", "aria-live": "off" });
  const element = html(
    "div",
    { class: "transport" },
    html("div", {}, playButton, button("back", "plain", step(-1), "‹ Frame"), button("forward", "plain", step(1), "Frame ›"), clock),
    dropdown("speed", "Speed", [["", SPEEDS]], state.speed, (speed) => choose({ speed })),
    sounds.length ? dropdown("heard", "Sound of", [["", sounds]], player.heard, (heard) => choose({ heard })) : html("span", { class: "quiet" }, "No sound"),
    canSubtract() && checkbox("difference", state.difference, (difference) => choose({ difference }), "Show what differs"),
  );
  const refresh = () => {
    const label = video.paused ? "Play" : "Pause";
    if (playButton.textContent !== label) playButton.textContent = label;
    clock.textContent = seconds(player.time);
  };
  return { element, refresh };
}

function videoNote(clip) {
  if (data.picturesLeftOut) return "This report was written without pictures.";
  if (player.excerpt && state.difference && canSubtract())
    return "Bright parts differ from the real video; black parts agree. Differences are shown four times as bright.";
  if (player.excerpt) return player.excerpt.zoomHeight ? "Below each video is a zoom on its mouth." : NO_ZOOM;
  if (clip.excerpts.length) return "The page holds no video of this moment. Press a shaded part of the timeline.";
  return !Object.keys(clip.missing).length && "The page had no room for video of this clip. The option --video-mb makes more.";
}

function timelineNote(metric, lines) {
  if (!hasTimelines(metric)) return `${metric.label} has no values from moment to moment.${metric.clips && player.excerpt ? " The number below each video is that of the whole clip." : ""}`;
  if (!lines.some(Boolean)) return "The page holds no timeline of this clip for this metric.";
  const thinned = lines.some((line) => line?.thinned) ? " Of each short stretch, the highest and lowest value are drawn." : "";
  return `${data.hasVideo ? "Press the timeline to go to that moment. The page holds video of the shaded part." : ""}${thinned}`;
}

function momentButton(metric, system, { clip, time, value }, place) {
  const press = () => {
    showMoment(clip, time, String(system.index));
    document.getElementById("stage").scrollIntoView({ block: "nearest" });
  };
  const where = data.clips[clip].name + (time === null ? "" : ` at ${seconds(time)}`);
  return button(`moment ${system.index} ${place}`, "plain moment", press, strong(withUnit(value, metric)), html("span", {}, where));
}

function worstMoments(metric) {
  const owners = shownSystems().filter((system) => metric.moments[system.index].length);
  const row = (system) => html("li", {}, named(system), html("div", {}, metric.moments[system.index].map((moment, place) => momentButton(metric, system, moment, place))));
  const kind = hasTimelines(metric) ? "moments" : "clips";
  return owners.length > 0 && [html("h3", {}, `Worst ${kind} by ${metric.label}`), html("ul", { class: "moments" }, owners.map(row))];
}

function watch() {
  const [metric, clip] = [chosenMetric(), chosenClip()];
  const lines = metric.timelines[state.clip] ?? [];
  if (player.heard !== heardOwner(player.excerpt)) cue(player.excerpt, heardOwner(player.excerpt), player.time);
  setSpeed(Number(state.speed));
  const tiles = shownOwners().map((owner) => tile(owner, clip, lines)).filter(Boolean);
  const bar = player.excerpt && transport();
  player.onFrame = () => {
    for (const part of [...tiles, bar]) part?.refresh();
    placeCursor();
  };
  player.onFrame();
  const hasAxis = lines.some(Boolean) || clip.excerpts.length > 0;
  return [
    metricIntro(),
    html("div", { id: "stage" }, clipDropdown("clip"), tileRows(tiles), note(videoNote(clip)), bar?.element, hasAxis && timeline(metric, clip, lines)),
    note(timelineNote(metric, lines)),
    worstMoments(metric),
  ];
}
