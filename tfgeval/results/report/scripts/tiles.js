// The reference and each system side by side, as pictures with their names and values.

const REFERENCE = "reference";
const MOST_ENLARGED = 1.15;

const shownOwners = () => [REFERENCE, ...shownSystems().map((system) => String(system.index))];
const ownerName = (owner) => (owner === REFERENCE ? data.referenceName : systems[owner].name);

// The value at this frame; for a metric without values in time, that of the whole clip.
function tileValue(owner, lines) {
  const metric = chosenMetric();
  const ofClip = owner === REFERENCE ? metric.realClips?.[state.clip] : metric.clips?.[owner][state.clip][0];
  const value = hasTimelines(metric)
    ? rowValueAt(lines[owner], player.time, 0.5 / player.excerpt.rate)
    : ofClip;
  return value == null ? "" : withUnit(value, metric);
}

function tile(owner, clip, lines) {
  const { excerpt } = player;
  const name =
    owner === REFERENCE ? html("span", { class: "system" }, data.referenceName) : named(systems[owner]);
  if (!excerpt.corners[owner]) {
    const reason = clip.missing[owner];
    return (
      reason && {
        element: html("figure", { class: "tile absent" }, html("figcaption", {}, name), note(reason)),
        refresh: () => {},
      }
    );
  }
  const [width, height] = excerpt.size;
  const canvas = html("canvas", {
    width,
    height,
    "data-owner": owner,
    role: "img",
    "aria-label": ownerName(owner),
    onclick: togglePlay,
  });
  const heard = owner === player.heard && html("span", { class: "tag" }, "sound");
  const readout = html("output", { "aria-live": "off" });
  const refresh = () => {
    readout.textContent = tileValue(owner, lines);
    paintTile(canvas, owner, state.difference && canSubtract() && owner !== REFERENCE && REFERENCE);
  };
  return {
    element: html("figure", { class: "tile" }, canvas, html("figcaption", {}, name, readout, heard)),
    refresh,
  };
}

const canSubtract = () => data.paired && Boolean(player.excerpt?.corners[REFERENCE]);

// Where the page holds no video of a clip at all.
function missingVideos(clip) {
  const owners = shownOwners().filter((owner) => clip.missing[owner]);
  const line = ([reason, own]) => [listing(own.map(ownerName)), reason];
  return remarkList([...grouped(owners, (owner) => clip.missing[owner])].map(line));
}

// As many across as fit, in rows of about equal length.
function tileRows(tiles) {
  const most = Math.max(2, Math.floor(pageWidth() / (isWide() ? 190 : 112)));
  const across = Math.ceil(tiles.length / Math.ceil(tiles.length / most));
  const widest = MOST_ENLARGED * player.excerpt.size[0];
  const style = `grid-template-columns: repeat(${across}, minmax(0, ${widest}px))`;
  return (
    tiles.length > 0 &&
    html(
      "div",
      { class: "tiles", style },
      tiles.map((one) => one.element),
    )
  );
}
