const form = document.getElementById("filters");
const menus = [...form.querySelectorAll("select")];
const cards = [...document.querySelectorAll("article")];

function applyFilters() {
  for (const card of cards) {
    card.hidden = menus.some((menu) => menu.value && menu.value !== card.dataset[menu.name]);
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector("article:not([hidden])");
  }
  form.querySelector("output").value = `Showing ${cards.filter((card) => !card.hidden).length} of ${cards.length}`;
}

form.addEventListener("change", applyFilters);
// A browser restores the menus of a page that is revisited, and sends no change event.
window.addEventListener("pageshow", applyFilters);
