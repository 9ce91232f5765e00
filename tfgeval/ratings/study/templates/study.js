// Takes one rater through a schedule of PLAN (plan.js), and ends with their answers as a CSV file.
"use strict";

// What the file holds for each answer, and what its button says.
const OPTIONS = {
  pairs: [["A", "A"], ["tie", "No difference"], ["B", "B"]],
  scores: [["1", "1\nBad"], ["2", "2\nPoor"], ["3", "3\nFair"], ["4", "4\nGood"], ["5", "5\nExcellent"]],
};
const LETTERS = "bcdfghjkmnpqrstvwxz";

const element = (id) => document.getElementById(id);
const fromTemplate = (id) => element(id).content.firstElementChild.cloneNode(true);
const randomBelow = (limit) => Math.floor(Math.random() * limit);

// ---- The rater and their progress

// A link that ends in ?rater=7 gets the seventh schedule. Any other gets one at random.
const raterNumber = Number(/[?&]rater=(\d{1,9})(&|$)/.exec(location.search)?.[1] ?? 0);
const storageKey = `study-${PLAN.id}-${raterNumber}`;
let rater = storedRater() ?? newRater();

function newRater() {
  const code = Array.from({ length: 6 }, () => LETTERS[randomBelow(LETTERS.length)]).join("");
  return {
    name: raterNumber ? `r${raterNumber}-${code}` : code,
    schedule: raterNumber ? (raterNumber - 1) % PLAN.schedules.length : randomBelow(PLAN.schedules.length),
    started: false,
    answers: [], // by trial, then by question
  };
}

function storedRater() {
  try {
    return JSON.parse(localStorage.getItem(storageKey));
  } catch {
    return null;
  }
}

function storeAndShow() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(rater));
  } catch {
    element("unsaved").hidden = false;
  }
  show();
}

const trials = () => PLAN.schedules[rater.schedule];

function answersAsCsv() {
  const rows = rater.answers.flatMap((answers, trial) => {
    const [first, second = ""] = trials()[trial];
    return answers.map((answer, question) => [PLAN.id, rater.name, trial + 1, first, second, question + 1, answer]);
  });
  return ["study,rater,trial,video_a,video_b,question,answer", ...rows.map((row) => row.join(",")), ""].join("\n");
}

// ---- Screens

function show() {
  const screen = !rater.started ? "welcome" : rater.answers.length < trials().length ? "trial" : "end";
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== screen;
  for (const video of document.querySelectorAll("video")) video.pause();
  ({ welcome: showWelcome, trial: showTrial, end: showEnd })[screen]();
  scrollTo(0, 0);
}

function showWelcome() {
  element("step-count").textContent = trials().length;
}

function showTrial() {
  const done = rater.answers.length;
  const videos = trials()[done];
  element("step").textContent = `Step ${done + 1} of ${trials().length}`;
  element("progress").value = done / trials().length;
  element("players").replaceChildren(...videos.map((name, at) => player(name, videos.length > 1 ? "AB"[at] : "video")));
  element("players").firstChild.classList.add("current");
  element("questions").replaceChildren(...PLAN.questions.map(question));
  refreshTrial();
}

function showEnd() {
  const text = answersAsCsv();
  element("text").value = text;
  element("save").href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("save").download = `answers-${rater.name}.csv`;
}

// ---- One trial

const players = () => [...element("players").children];

function player(name, label) {
  const box = fromTemplate("player");
  const video = box.querySelector("video");
  box.dataset.label = label;
  video.src = `videos/${name}.mp4`;
  video.onplay = video.onpause = refreshTrial;
  video.onended = () => {
    box.classList.add("watched");
    refreshTrial();
  };
  video.onerror = () => {
    element("hint").textContent = "A video did not load. Reload the page; your answers so far are kept.";
  };
  video.oncontextmenu = (event) => event.preventDefault(); // the menu offers controls for skipping ahead
  video.onclick = box.querySelector("button").onclick = () => play(box);
  return box;
}

// One video at a time, each from its start, so that only one sound is heard.
function play(chosen) {
  for (const box of players()) {
    box.classList.toggle("current", box === chosen);
    if (box !== chosen) box.querySelector("video").pause();
  }
  const video = chosen.querySelector("video");
  video.currentTime = 0;
  video.play().catch(refreshTrial); // refused where the other video was started before this one had loaded
}

function question(words, number) {
  const field = fromTemplate("question");
  field.querySelector("legend").textContent = words;
  for (const [value, caption] of OPTIONS[PLAN.kind]) {
    const option = fromTemplate("option");
    Object.assign(option.querySelector("input"), { name: `question${number}`, value });
    option.querySelector("span").textContent = caption;
    field.querySelector(".options").append(option);
  }
  return field;
}

// The questions open once every video has been watched to its end, and Next once all are answered.
function refreshTrial() {
  const isPlaying = (box) => !box.querySelector("video").paused;
  const due = players().find((box) => !box.classList.contains("watched"));
  for (const box of players()) {
    const verb = isPlaying(box) ? "Playing" : box.classList.contains("watched") ? "Replay" : "Play";
    box.querySelector("button").textContent = `${verb} ${box.dataset.label}`;
    box.classList.toggle("due", box === due && !players().some(isPlaying));
  }
  for (const field of element("questions").children) field.disabled = Boolean(due);
  element("next").disabled = Boolean(due) || !element("answers").checkValidity();
  if (!players().some((box) => box.querySelector("video").error)) {
    const videos = players().length > 1 ? "both videos" : "the video";
    element("hint").textContent = due ? `First watch ${videos} to the end.` : "Now answer below.";
  }
}

// ---- Buttons

element("start").onclick = () => {
  rater.started = true;
  storeAndShow();
};

element("answers").onchange = refreshTrial;

element("answers").onsubmit = (event) => {
  event.preventDefault();
  rater.answers.push([...new FormData(event.target).values()]);
  storeAndShow();
};

element("again").onclick = () => {
  if (confirm("This erases the answers in this browser. Have they been saved?")) {
    rater = newRater();
    storeAndShow();
  }
};

// The study may be open in a second tab, whose older progress must not overwrite the newer.
onstorage = (event) => {
  if (event.key === storageKey && event.newValue) {
    rater = JSON.parse(event.newValue);
    show();
  }
};

show();
