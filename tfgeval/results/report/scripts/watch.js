// The Watch section: the videos of the clip in hand, their timeline, and the worst moments.

const WATCH_NOTES = {
  leftOut: "This report was written without pictures.",
  difference: "Bright parts differ from the real video, and black parts agree. It is brightened four times.",
  zoom: "Below each video is a zoom on its mouth.",
  noZoom: "There is no zoom on the mouth: no face was found, or the face detector had not been downloaded.",
  notThisMoment: "The page holds no video of this moment. Press a shaded part of the timeline.",
  noRoom: "The page had no room for video of this clip. The option --video-mb makes more.",
  notInTime: "This metric has no values from moment to moment. ",
  wholeClip: "The number below each video is that of the whole clip.",
  noTimeline: "The page holds no timeline of this clip for this metric.",
  press: "Press the timeline to go to that moment. The page holds video of the shaded part. ",
  thinned: "Of each short stretch, the highest and lowest value are drawn.",
};

function videoNote(clip) {
  if (data.picturesLeftOut) return WATCH_NOTES.leftOut;
  if (state.difference && canSubtract()) return WATCH_NOTES.difference;
  if (player.excerpt) return player.excerpt.zoomHeight ? WATCH_NOTES.zoom : WATCH_NOTES.noZoom;
  if (clip.excerpts.length) return WATCH_NOTES.notThisMoment;
  return !Object.keys(clip.missing).length && WATCH_NOTES.noRoom;
}

function timelineNote(metric, clip, lines) {
  if (!hasTimelines(metric))
    return [WATCH_NOTES.notInTime, metric.clips && player.excerpt && WATCH_NOTES.wholeClip];
  if (!lines.some(Boolean)) return WATCH_NOTES.noTimeline;
  return [
    clip.excerpts.length > 0 && WATCH_NOTES.press,
    lines.some((line) => line?.thinned) && WATCH_NOTES.thinned,
  ];
}

function watchSection() {
  const [metric, clip] = [chosenMetric(), chosenClip()];
  const lines = metric.timelines[state.clip] ?? [];
  if (player.heard !== heardOwner(player.excerpt))
    cue(player.excerpt, heardOwner(player.excerpt), player.time);
  setSpeed(Number(state.speed));
  const tiles = (player.excerpt ? shownOwners() : [])
    .map((owner) => tile(owner, clip, lines))
    .filter(Boolean);
  const bar = player.excerpt && transport();
  player.onFrame = () => {
    for (const part of [...tiles, bar]) part?.refresh();
    placeCursor();
  };
  player.onFrame();
  const hasAxis = lines.some(Boolean) || clip.excerpts.length > 0;
  return [
    metricIntro(),
    html(
      "div",
      { id: "stage" },
      clipDropdown("clip"),
      player.excerpt ? tileRows(tiles) : missingVideos(clip),
      note(videoNote(clip)),
      bar?.element,
      hasAxis && timeline(metric, clip, lines),
    ),
    note(timelineNote(metric, clip, lines)),
    worstMoments(metric),
  ];
}
