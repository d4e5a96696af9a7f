// The controls. The address holds all that they choose, so that a reload or a link shows the same.
const controls = find("#gallery-controls");
const home = controls.parentElement;
const names = datasets.flatMap((dataset) => dataset.experiments);
const DEFAULTS = { experiment: names[0], against: "", view: "prediction", opacity: "0.7", score: "accuracy", image: "" };
const state = {};

const datasetOf = (experiment) => datasets.find((dataset) => dataset.experiments.includes(experiment));

function change(changes, place = currentPlace()) {
  Object.assign(state, changes);
  if (!names.includes(state.experiment)) state.experiment = DEFAULTS.experiment;
  const dataset = datasetOf(state.experiment);
  if (!dataset) return;
  const others = dataset.experiments.filter((name) => name !== state.experiment);
  if (!others.includes(state.against)) state.against = "";
  showControls(others);
  const experiments = [state.experiment, state.against].filter(Boolean).map((name) => dataset.experiments.indexOf(name));
  const shown = { dataset, experiments, view: state.view };
  const open = (image) => change({ image });
  if (Object.keys(changes).some((key) => ["experiment", "against", "view"].includes(key))) {
    showCards(shown, open);
    list.show(shown, open);
  }
  showViewer(shown, dataset.cards.find((card) => cardName(dataset, card) === state.image));
  returnTo(place);
  remember();
}

function showControls(others) {
  const against = find("[name=against]");
  against.replaceChildren(new Option("alone", ""), ...others.map((name) => new Option(`beside ${name}`, name)));
  against.hidden = !others.length;
  for (const key of ["experiment", "against", "opacity"]) find(`[name=${key}]`).value = state[key];
  for (const key of ["view", "score"]) {
    const radios = findAll(`[name=${key}]`);
    if (!radios.some((radio) => radio.value === state[key])) state[key] = DEFAULTS[key];
    for (const radio of radios) radio.checked = radio.value === state[key];
  }
  for (const part of findAll("[data-experiment]")) part.hidden = part.dataset.experiment !== state.experiment;
  find("#experiments").style.setProperty("--opacity", find("[name=opacity]").value);
}

// The controls go with the reader into the viewer, and their place stays open.
function showViewer(shown, card) {
  if (card && !viewer.dialog.open) {
    home.style.height = `${home.offsetHeight}px`;
    find(".bar", viewer.dialog).after(controls);
    viewer.dialog.showModal();
  } else if (!card && controls.parentElement !== home) {
    viewer.dialog.close();
    home.append(controls);
    home.style.height = "";
  }
  if (card) viewer.show(shown, card);
  else state.image = "";
}

function remember() {
  const chosen = Object.entries(state).filter(([key, value]) => key === "experiment" || value !== DEFAULTS[key]);
  const zoom = state.image && viewer.zoom > 1 ? { zoom: [viewer.zoom, ...viewer.middle].map((each) => each.toFixed(4)) } : {};
  history.replaceState(null, "", `#${new URLSearchParams({ ...Object.fromEntries(chosen), ...zoom, ...currentPlace() })}`);
}

function recall() {
  const given = new URLSearchParams(location.hash.slice(1));
  const section = document.getElementById(location.hash.slice(1));
  if (section && state.experiment) return remember(); // a link within the page
  const place = { at: section?.id ?? given.get("at"), top: Number(given.get("top") ?? 56) };
  change(Object.fromEntries(Object.entries(DEFAULTS).map(([key, usual]) => [key, given.get(key) ?? usual])), place);
  const [zoom, ...middle] = (given.get("zoom") ?? "").split(",").map(Number);
  if (state.image && zoom > 1 && middle.length === 2) {
    Object.assign(viewer, { zoom, middle }).zoomBy(1);
    remember();
  }
}

// The experiment that was in view stays beside the new one.
function choose(experiment) {
  if (experiment !== state.experiment) change({ experiment, against: state.experiment });
}

function step(by) {
  const { cards } = viewer.shown.dataset;
  change({ image: cardName(viewer.shown.dataset, cards.at((cards.indexOf(viewer.card) + by) % cards.length)) });
}

document.addEventListener("input", ({ target: { name, value } }) => {
  if (name === "experiment") choose(value);
  else if (name in DEFAULTS) change({ [name]: value });
});
for (const link of findAll("a[data-show]")) link.onclick = () => choose(link.dataset.show);
for (const button of findAll("[data-step]")) button.onclick = () => step(Number(button.dataset.step));
find("[data-close]").onclick = () => change({ image: "" });
viewer.dialog.onclose = () => viewer.dialog.open || change({ image: "" });
viewer.dialog.onkeydown = ({ key, target }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && !controls.contains(target)) step(by);
};

for (const button of findAll(".copy")) {
  button.onclick = () => {
    const text = find("pre", button.closest(".panel"));
    getSelection().selectAllChildren(text); // a page that is served without HTTPS has no clipboard
    navigator.clipboard?.writeText(text.textContent);
  };
}

for (const map of findAll(".heat-map")) {
  const classes = find("ol", map.parentElement).children;
  const nameAt = (share) => classes[Math.max(0, Math.min(classes.length - 1, Math.floor(share * classes.length)))].textContent;
  map.onpointermove = (event) => {
    const [truth, label] = [nameAt(event.offsetY / map.height), nameAt(event.offsetX / map.width)];
    find(".readout", map.parentElement).textContent = `${truth}, labelled as ${label}`;
  };
}

let resting;
for (const type of ["scroll", "wheel", "pointerup"]) {
  addEventListener(type, () => {
    clearTimeout(resting);
    resting = setTimeout(remember, 120);
  });
}
history.scrollRestoration = "manual";
addEventListener("hashchange", recall);
recall();
