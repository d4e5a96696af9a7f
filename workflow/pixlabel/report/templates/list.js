// Every image's scores. Those that have a card can be opened.
const list = {
  FIRST_ROWS: 300,
  column: 1,
  sign: 1,
  whole: false,

  columns({ dataset, experiments }) {
    const columns = ["Accuracy", "Mean IoU"].flatMap((title, score) => {
      const of = (experiment) => (image) => dataset.scores[experiment][image][score];
      const own = experiments.map((each) => ({ title, note: dataset.experiments[each], value: of(each) }));
      const difference = { title, note: "difference", value: (image) => own[0].value(image) - own[1].value(image) };
      return own.length > 1 ? [...own, difference] : own;
    });
    return [{ title: "Image", value: (image) => image }, ...columns];
  },

  show(shown, open) {
    const { dataset } = shown;
    const columns = this.columns(shown);
    if (this.column >= columns.length) this.column = 1;
    const again = (change) => () => {
      Object.assign(this, change);
      this.show(shown, open);
    };
    const headings = columns.map(({ title, note }, column) => {
      const chosen = column === this.column;
      const button = element("button", { onclick: again({ column, sign: chosen ? -this.sign : 1 }) }, note && element("small", {}, note), title);
      const ariaSort = chosen ? (this.sign > 0 ? "ascending" : "descending") : null;
      return element("th", { className: column ? "number" : "", ariaSort }, button);
    });
    const { value } = columns[this.column];
    const wanted = find("[name=find]").value.toLowerCase();
    const ranked = [...dataset.names.keys()].sort((a, b) => this.sign * (value(a) - value(b)));
    const found = [...ranked.entries()].filter(([, image]) => dataset.names[image].toLowerCase().includes(wanted));
    const rows = found.slice(0, this.whole ? undefined : this.FIRST_ROWS).map(([rank, image]) => {
      const card = dataset.cards.find((each) => each.image === image);
      const name = card ? element("button", { onclick: () => open(cardName(dataset, card)) }, dataset.names[image]) : dataset.names[image];
      const cells = columns.slice(1).map((column) => element("td", { className: "number" }, percent(column.value(image))));
      return element("tr", {}, element("th", { scope: "row" }, `${rank + 1}. `, name, " ", leakTag(dataset, image)), ...cells);
    });
    find(".list table").replaceChildren(element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows));
    Object.assign(find(".more"), { hidden: rows.length === found.length, textContent: `Show all ${found.length}`, onclick: again({ whole: true }) });
    find("[name=find]").oninput = again({});
    find("#images").hidden = !dataset.names.length;
  },
};
