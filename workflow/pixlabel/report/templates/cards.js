// The gallery. All experiments on a dataset have the same cards, in the same order.
const { datasets, pictures } = JSON.parse(document.getElementById("galleries").textContent);
const VIEWS = ["photo", "truth", "prediction", "errors"];

const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];
const percent = (score) => score.toFixed(1);

// Children that are text stay text.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child));
  return made;
}

function className(dataset, index) {
  const swatch = element("i", { className: "swatch", style: `background:${dataset.colours[index]}` });
  return [swatch, dataset.classes[index]];
}

const cardName = (dataset, card) => [dataset.names[card.image], card.plane].filter(Boolean).join(", ");

function leakTag(dataset, image) {
  return dataset.leaked.includes(dataset.names[image]) && element("span", { className: "tag" }, "also in training");
}

// `shown` holds the dataset, the places in it of one or two experiments, and the view.
function panesOf(shown, card) {
  const { dataset, experiments, view } = shown;
  const views = view === "all" ? VIEWS : [view];
  const ofImage = views.filter((each) => each === "photo" || each === "truth");
  const ofExperiments = views.filter((each) => !ofImage.includes(each));
  const pane = (each, experiment, ...caption) => {
    const layers = [...new Set(["photo", each])].map((layer) =>
      element("img", {
        className: layer,
        alt: `${layer} of ${cardName(dataset, card)}`,
        src: pictures[card.layers[experiment][layer]],
      }),
    );
    return element("span", { className: "pane" }, element("span", { className: "layers" }, ...layers), element("small", {}, ...caption));
  };
  return [
    ...ofImage.map((each) => pane(each, experiments[0], each)),
    ...ofExperiments.flatMap((each) =>
      experiments.map((experiment) =>
        pane(
          each,
          experiment,
          element("span", {}, dataset.experiments[experiment], each === "errors" && ": errors"),
          element("b", {}, `${percent(dataset.scores[experiment][card.image][0])}%`),
        ),
      ),
    ),
  ];
}

function showCards(shown, open) {
  const { dataset } = shown;
  const ratios = dataset.cards.map(({ size }) => size[0] / size[1]).sort((a, b) => a - b);
  const cards = dataset.cards.map((card) => {
    const name = cardName(dataset, card);
    const button = element("button", { onclick: () => open(name) }, ...panesOf(shown, card));
    const figure = element("figure", { className: "card" }, button, element("figcaption", {}, name, " ", leakTag(dataset, card.image)));
    figure.dataset.place = `image ${name}`;
    return figure;
  });
  const panes = cards[0]?.firstChild.childElementCount;
  find(".gallery").style = `--ratio:clamp(0.7, ${ratios[ratios.length >> 1]}, 3); --across:${panes > 4 ? 2 : panes}`;
  find(".gallery").replaceChildren(...cards);
  find("#pictures").hidden = !cards.length;
}
