// The clip in hand, and going to a moment of it.

const HAIR = 0.1; // of a frame: times are stored rounded

const chosenClip = () => data.clips[state.clip];

// A running video may be a frame ahead of its clock, so a pause goes to the frame that the clock names.
function togglePlay() {
  if (video.paused) return play();
  video.pause();
  goTo(player.time);
}

// Of excerpts that overlap, the one that has the time nearest its middle.
function excerptAt(time) {
  const offCentre = ({ start, end }) => Math.abs(time - (start + end) / 2);
  const holding = chosenClip().excerpts.filter(
    ({ start, end, rate }) => start <= time + HAIR / rate && time + HAIR / rate < end,
  );
  return holding.sort((a, b) => offCentre(a) - offCentre(b))[0] ?? null;
}

const heardOwners = (excerpt) => shownOwners().filter((owner) => owner in (excerpt?.soundBoxes ?? {}));

function heardOwner(excerpt) {
  const owners = heardOwners(excerpt);
  return owners.includes(state.heard)
    ? state.heard
    : (owners.find((owner) => owner !== REFERENCE) ?? owners[0]);
}

// Goes to the frame that shows at that time.
function goTo(time) {
  const excerpt = excerptAt(time);
  const another = excerpt !== player.excerpt;
  cue(excerpt, heardOwner(excerpt), excerpt ? Math.floor(time * excerpt.rate + HAIR) / excerpt.rate : time);
  if (another) drawPage();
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
  const entries = data.clips.map((clip, index) => [
    String(index),
    clip.name + (clip.excerpts.length || !data.hasVideo ? "" : " (no video)"),
  ]);
  return dropdown(key, "Clip", [["", entries]], String(state.clip), (index) => showMoment(Number(index)));
}
