// The controls below the videos.

const SPEEDS = [
  ["1", "Normal"],
  ["0.5", "Half"],
  ["0.25", "Quarter"],
];

function stepFrames(frames) {
  video.pause();
  const time = player.time + frames / player.excerpt.rate;
  if (excerptAt(time)) goTo(time);
}

function soundChoice() {
  const sounds = heardOwners(player.excerpt).map((owner) => [owner, ownerName(owner)]);
  if (!sounds.length) return html("span", { class: "quiet" }, "No sound");
  return dropdown("heard", "Sound of", [["", sounds]], player.heard, (heard) => choose({ heard }));
}

// `refresh` follows the video without drawing the page again.
function transport() {
  const playButton = button("play", "primary", togglePlay);
  const steps = [
    button("back", "plain", () => stepFrames(-1), "‹ Frame"),
    button("forward", "plain", () => stepFrames(1), "Frame ›"),
  ];
  const clock = html("output", { id: "clock", "aria-live": "off" });
  const element = html(
    "div",
    { class: "transport" },
    html("div", {}, playButton, steps, clock),
    dropdown("speed", "Speed", [["", SPEEDS]], state.speed, (speed) => choose({ speed })),
    soundChoice(),
    canSubtract() &&
      checkbox("difference", state.difference, (difference) => choose({ difference }), "Show what differs"),
  );
  const refresh = () => {
    const label = video.paused ? "Play" : "Pause";
    if (playButton.textContent !== label) playButton.textContent = label;
    clock.textContent = seconds(player.time);
  };
  return { element, refresh };
}
