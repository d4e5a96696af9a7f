// Where the reader is: a card, a panel or a section, and how far below the window's top it starts.
const landmarks = () => findAll("section, #images, .card, article").filter((each) => each.offsetHeight);
const nameOf = (landmark) => landmark.dataset.place ?? (landmark.id || "details");

let pointedCard; // of the cards in view, this is the one that is being looked at
document.addEventListener("pointerover", (event) => {
  pointedCard = event.target.closest?.(".card")?.dataset.place ?? pointedCard;
});

function currentPlace() {
  const line = Math.min(innerHeight / 3, 200);
  const boxes = landmarks().map((each) => ({ at: nameOf(each), box: each.getBoundingClientRect() }));
  const pointed = boxes.find(({ at, box }) => at === pointedCard && box.top < innerHeight && box.bottom > line);
  const passed = boxes.filter(({ box }) => box.top <= line);
  const found = pointed ?? passed.find(({ box }) => box.top === passed.at(-1).box.top);
  return found && { at: found.at, top: Math.round(found.box.top) };
}

function returnTo(place) {
  const landmark = place && landmarks().find((each) => nameOf(each) === place.at);
  if (landmark) scrollBy(0, landmark.getBoundingClientRect().top - place.top);
}
