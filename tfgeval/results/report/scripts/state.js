// The reader's choices. Every part of the page, the controls too, is drawn from them and from nothing else.
// They are kept in the browser's history, so they outlast Back and a reload.

const state = { sorts: {}, opened: {} };
const partDrawers = {};

// `drawers` maps each `data-part` of the page to the function that returns its content.
function startPage(drawers, firstChoices = {}) {
  Object.assign(partDrawers, drawers);
  Object.assign(state, firstChoices, history.state?.page === data.id ? history.state.choices : {});
  addEventListener("popstate", remember); // it also fires on a link within the page, and before hashchange
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) drawPage();
    width = innerWidth;
  });
  drawPage();
}

function choose(choices) {
  Object.assign(state, choices);
  remember();
  drawPage();
}

function remember() {
  history.replaceState({ page: data.id, choices: state }, "");
}

function drawPage() {
  const focused = document.activeElement?.dataset.key;
  const anchor = sectionInView();
  const before = anchor?.getBoundingClientRect().top;
  for (const holder of document.querySelectorAll("[data-part]"))
    holder.replaceChildren(html("div", {}, partDrawers[holder.dataset.part]()));
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - before);
  if (focused) document.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

// It stays where it is while the sections above it change their height.
const sectionInView = () =>
  [...document.querySelectorAll("main > section")].findLast(
    (section) => scrollY > 0 && section.getBoundingClientRect().top < innerHeight / 2,
  );

// A folded part that stays as the reader left it.
function fold(key, summary, content, openAtFirst = false) {
  const open = state.opened[key] ?? openAtFirst;
  const onclick = (event) => {
    event.preventDefault();
    choose({ opened: { ...state.opened, [key]: !open } });
  };
  return html(
    "details",
    { class: "fold", open },
    html("summary", { "data-key": key, onclick }, summary),
    open && content(),
  );
}
