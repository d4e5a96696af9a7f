"use strict";

// Each picture is in the page once, however many experiments show it.
for (const image of document.querySelectorAll("img[data-copy]")) {
  image.src = document.getElementById(image.dataset.copy).src;
}

const chooser = document.getElementById("experiment");
const opacity = document.getElementById("opacity");

function update() {
  for (const article of document.querySelectorAll("#experiments article")) {
    article.hidden = article.id !== `experiment-${chooser.value}`;
  }
  document.getElementById("experiments").style.setProperty("--opacity", opacity.value);
}

chooser.addEventListener("change", update);
opacity.addEventListener("input", update);
window.addEventListener("pageshow", update); // browsers restore controls on reload

for (const link of document.querySelectorAll("a[data-show]")) {
  link.addEventListener("click", () => {
    chooser.value = link.dataset.show;
    update();
  });
}

// A click on a picture steps through the four views.
const views = [...document.querySelectorAll("input[name=view]:not([value=all])")];
for (const layers of document.querySelectorAll(".layers")) {
  layers.addEventListener("click", () => {
    const shown = views.findIndex((view) => view.checked);
    if (shown >= 0) views[(shown + 1) % views.length].checked = true;
  });
}

for (const map of document.querySelectorAll(".heat-map")) {
  const names = map.parentElement.querySelector("ol").children;
  const nameAt = (share) => names[Math.max(0, Math.min(names.length - 1, Math.floor(share * names.length)))].textContent;
  map.addEventListener("pointermove", (event) => {
    const [truth, label] = [nameAt(event.offsetY / map.height), nameAt(event.offsetX / map.width)];
    map.parentElement.querySelector(".readout").textContent = `${truth}, labelled as ${label}`;
  });
}
