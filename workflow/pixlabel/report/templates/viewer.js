// One card, large. Its panes zoom and move together, and name the classes under the pointer.
const viewer = {
  dialog: find("#viewer"),
  zoom: 1,
  middle: [0.5, 0.5], // of the view, as shares of the picture's sides

  show(shown, card) {
    if (card !== this.card) Object.assign(this, { zoom: 1, middle: [0.5, 0.5] });
    Object.assign(this, { shown, card });
    const { dataset, experiments } = shown;
    const reduced = card.size[0] < card.original[0] && element("small", {}, ` reduced from ${card.original.join(" × ")}`);
    find(".title", this.dialog).replaceChildren(element("span", {}, cardName(dataset, card), " ", leakTag(dataset, card.image), reduced));
    const panes = panesOf(shown, card);
    find(".panes", this.dialog).style.setProperty("--across", panes.length > 4 ? 3 : Math.min(panes.length, 2));
    find(".panes", this.dialog).replaceChildren(...panes);
    find(".legend", this.dialog).replaceChildren(...card.classes.map((index) => element("li", {}, ...className(dataset, index))));
    find(".pointed", this.dialog).textContent = "Point at the picture to see its classes. Scroll to zoom, and drag to move.";
    this.maps = [
      ["truth", card.layers[experiments[0]].truth],
      ...experiments.map((each) => [dataset.experiments[each], card.layers[each].prediction]),
    ].map(([title, picture]) => [title, element("img", { src: pictures[picture] })]);
    this.draw();
  },

  // The picture's width and height on the screen.
  sides() {
    const pane = find(".layers", this.dialog);
    const fit = Math.min(pane.clientWidth / this.card.size[0], pane.clientHeight / this.card.size[1]);
    return this.card.size.map((side) => side * fit * this.zoom);
  },

  draw() {
    const reach = 0.5 - 0.5 / this.zoom;
    this.middle = this.middle.map((share) => Math.min(Math.max(share, 0.5 - reach), 0.5 + reach));
    const shift = this.sides().map((side, axis) => `${(0.5 - this.middle[axis]) * side}px`);
    this.dialog.style = `--zoom:${this.zoom}; --shift:${shift.join(" ")}`;
    this.dialog.classList.toggle("close", this.sides()[0] > 4 * this.card.size[0]);
  },

  pointedAt(event) {
    const box = event.target.getBoundingClientRect();
    const fromMiddle = [event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2];
    return this.sides().map((side, axis) => this.middle[axis] + fromMiddle[axis] / side);
  },

  zoomBy(factor, still = this.middle) {
    const zoom = Math.min(Math.max(this.zoom * factor, 1), 64);
    this.middle = this.middle.map((share, axis) => still[axis] + ((share - still[axis]) * this.zoom) / zoom);
    this.zoom = zoom;
    this.draw();
  },

  point(event) {
    if (!event.target.matches(".layers")) return;
    if (event.buttons && event.type === "pointermove") {
      const moved = [event.movementX, event.movementY];
      this.middle = this.sides().map((side, axis) => this.middle[axis] - moved[axis] / side);
      this.draw();
    }
    const shares = this.pointedAt(event);
    if (shares.some((share) => share < 0 || share >= 1)) return;
    const [x, y] = shares.map((share, axis) => Math.floor(share * this.card.size[axis]));
    const lines = this.maps.map(([title, map]) => {
      const index = this.shown.dataset.colours.indexOf(colourAt(map, x, y));
      const name = index < 0 ? ["void"] : className(this.shown.dataset, index);
      return element("span", {}, `${title}: `, element("b", {}, ...name));
    });
    find(".pointed", this.dialog).replaceChildren(...lines);
  },
};

function colourAt(image, x, y) {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.drawImage(image, -x, -y);
  const [red, green, blue, alpha] = context.getImageData(0, 0, 1, 1).data;
  return alpha ? `#${[red, green, blue].map((level) => level.toString(16).padStart(2, "0")).join("")}` : "";
}

for (const type of ["pointermove", "pointerdown"]) viewer.dialog.addEventListener(type, (event) => viewer.point(event));
viewer.dialog.addEventListener("wheel", (event) => {
  if (!event.target.matches(".layers")) return;
  event.preventDefault();
  viewer.zoomBy(2 ** (-event.deltaY / 240), viewer.pointedAt(event));
});
for (const button of findAll("[data-zoom]")) button.onclick = () => viewer.zoomBy(Number(button.dataset.zoom));
addEventListener("resize", () => viewer.dialog.open && viewer.draw());
