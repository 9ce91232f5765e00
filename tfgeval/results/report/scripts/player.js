// Plays one excerpt. It is a single video that holds every tile, so the tiles cannot fall out of step.

const DIFFERENCE_DOUBLINGS = 2;
const ZOOM_GAP = 4;
const PADDING_BOX = new TextEncoder().encode("free");

const video = html("video", { id: "player", playsinline: true, preload: "auto", "aria-hidden": "true" });
const snapshot = html("canvas");
document.body.append(video);

// `time` is in seconds of the clip. `onFrame` is called whenever it or the picture changes.
const player = { excerpt: null, heard: null, snapped: null, time: 0, onFrame: () => {} };

// The file with one sound track: the others' boxes are renamed to padding.
function playable(excerpt, heard) {
  const text = atob(document.getElementById(`video-${excerpt.video}`).textContent);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  for (const [owner, place] of Object.entries(excerpt.soundBoxes))
    if (owner !== heard) bytes.set(PADDING_BOX, place);
  return URL.createObjectURL(new Blob([bytes], { type: "video/mp4" }));
}

function cue(excerpt, heard, time) {
  const goOn = !video.paused && excerpt;
  if (excerpt !== player.excerpt || heard !== player.heard) {
    URL.revokeObjectURL(video.src);
    if (excerpt) video.src = playable(excerpt, heard);
    else video.pause();
  }
  Object.assign(player, { excerpt, heard, time });
  if (excerpt) video.currentTime = (Math.round((time - excerpt.start) * excerpt.rate) + 0.5) / excerpt.rate;
  if (goOn) play();
}

// A new source ends a request to play, which is no error.
const play = () => video.play().catch(() => {});

function setSpeed(speed) {
  video.defaultPlaybackRate = video.playbackRate = speed;
}

function followVideo() {
  const { excerpt } = player;
  if (excerpt && video.readyState >= video.HAVE_CURRENT_DATA && !video.seeking && !video.ended)
    player.time = excerpt.start + Math.floor(video.currentTime * excerpt.rate) / excerpt.rate;
  takeSnapshot();
  player.onFrame();
}

let nextPaint = 0;

function followWhilePlaying() {
  cancelAnimationFrame(nextPaint);
  followVideo();
  if (!video.paused) nextPaint = requestAnimationFrame(followWhilePlaying);
}

// The video runs on while tiles are painted, so they are all painted from one copy of its frame.
function takeSnapshot() {
  if (!player.excerpt || video.readyState < video.HAVE_CURRENT_DATA) return;
  const { videoWidth: width, videoHeight: height } = video;
  if (snapshot.width !== width || snapshot.height !== height) Object.assign(snapshot, { width, height });
  snapshot.getContext("2d").drawImage(video, 0, 0);
  player.snapped = player.excerpt;
}

// With `minus`, the tile's difference from that owner's, made brighter.
function paintTile(canvas, owner, minus) {
  if (player.snapped !== player.excerpt) return;
  const { corners, size, zoomHeight } = player.excerpt;
  const context = canvas.getContext("2d");
  const paint = (operation, source, corner) => {
    context.globalCompositeOperation = operation;
    context.drawImage(source, ...corner, ...size, 0, 0, ...size);
  };
  paint("copy", snapshot, corners[owner]);
  if (minus) {
    paint("difference", snapshot, corners[minus]);
    for (let doubling = 0; doubling < DIFFERENCE_DOUBLINGS; doubling++) paint("lighter", canvas, [0, 0]);
  }
  if (zoomHeight) context.clearRect(0, size[1] - zoomHeight - ZOOM_GAP / 2, size[0], ZOOM_GAP);
}

for (const event of ["loadeddata", "seeked", "play", "pause"])
  video.addEventListener(event, followWhilePlaying);
// A browser may report the end of a seek before the new frame can be painted.
video.addEventListener("seeking", () => video.requestVideoFrameCallback?.(followVideo));
