// Conveniences for the tick-list, which works without them.
const form = document.getElementById("sift");
const ticked = document.getElementById("ticked");

form.addEventListener("change", ({ target }) => {
  if (target.name !== "ticked") return;
  ticked.dataset.count = Number(ticked.dataset.count) + (target.checked ? 1 : -1);
  ticked.textContent = Number(ticked.dataset.count).toLocaleString("en");
});
