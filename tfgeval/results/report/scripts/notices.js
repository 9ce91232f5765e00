// The Notices section: what was noticed in the input, and what was not measured.

// The notices of the systems shown, by their code, the grave ones first.
function noticeKinds() {
  const shown = data.notices.filter((notice) => notice.systems.some(isShown));
  return [...grouped(shown, (notice) => notice.code).values()].map((notices) => ({ ...notices[0], notices }));
}

function ownersText(indices) {
  const owners = [...new Set(indices)].filter(isShown);
  return owners.length > 1 && owners.length === shownSystems().length
    ? "All systems"
    : listing(owners.map((index) => systems[index].name));
}

function noticeScope(notices) {
  const clips = [...new Set(notices.map((notice) => notice.clip).filter(Boolean))];
  const where = clips.length > 1 ? `${clips.length} clips` : clips.length && `clip ${clips[0]}`;
  return [ownersText(notices.flatMap((notice) => notice.systems)), where].filter(Boolean).join(", ");
}

function noticeFold({ code, notices, grave }) {
  const entries = () => notices.map((notice) => [noticeScope([notice]), notice.message]);
  const summary = [
    html("span", { class: grave && "worse" }, code),
    html("small", {}, counted(notices.length, "notice")),
  ];
  return fold(`notice ${code}`, summary, () => remarkList(entries()), notices.length <= MOST_PROBLEMS);
}

function noticesSection() {
  const kinds = noticeKinds();
  const unmeasured = data.unmeasured.filter((entry) => entry.systems.some(isShown));
  const line = (entry) => [
    entry.metrics.join(", "),
    `${sentence(entry.reason)} (${ownersText(entry.systems)})`,
  ];
  return [
    note(
      kinds.length
        ? "A notice is something about the input files that can change what a score means."
        : "Nothing was noticed in the input files.",
    ),
    kinds.map(noticeFold),
    unmeasured.length > 0 && [html("h3", {}, "Not measured"), remarkList(unmeasured.map(line))],
  ];
}
