// Stepping through the review list by keyboard. Its ticks and buttons work without this.
const rows = [...document.querySelectorAll("tr[data-glance]")];
const boxes = [...document.querySelectorAll('[name="ticked"]')];
const glance = document.getElementById("glance");
const tickAll = document.getElementById("tick-all");
const ticks = document.getElementById("ticks");
// For each part of the list that was left by keyboard: the row in view, and the part before it.
const memory = (kind, address = location.href) => `review ${kind} ${address}`;
const ticked = () => boxes.filter((box) => box.checked).length;
let place = 0;

async function view(index) {
  rows[place].removeAttribute("aria-current");
  place = index;
  rows[place].setAttribute("aria-current", "true");
  sessionStorage.setItem(memory("place"), place);
  const answer = await fetch(rows[index].dataset.glance).catch(() => null);
  if (answer?.redirected || answer?.status === 404) return location.reload();
  const html = answer?.ok ? await answer.text() : "";
  if (index !== place) return;
  document.getElementById("offline").hidden = Boolean(html);
  glance.innerHTML = html;
  glance.hidden = !html;
}

function step(by) {
  if (rows[place + by]) {
    view(place + by);
    rows[place].querySelector("a").focus({ preventScroll: true });
    return rows[place].scrollIntoView({ block: "nearest" });
  }
  const address = by > 0 ? document.querySelector('a[rel="next"]')?.href : sessionStorage.getItem(memory("before"));
  if (!address) return;
  if (ticked()) return (ticks.textContent = `${ticked()} ticked. Act on them, or untick them, before you go further.`);
  if (by > 0) {
    sessionStorage.setItem(memory("before", address), location.href);
    sessionStorage.removeItem(memory("place", address));
  }
  location.assign(address);
}

function press(key) {
  const button = document.querySelector(`button[data-key="${key}"]`);
  if (button && !ticked()) boxes[place].click();
  button?.click();
}

const keys = {
  j: () => step(1),
  k: () => step(-1),
  e: () => rows[place].querySelector("a").click(),
  x: () => boxes[place]?.click(),
  a: () => tickAll?.click(),
  r: press,
  b: press,
  t: press,
};

if (rows.length) {
  document.addEventListener("keydown", (event) => {
    // Enter on a tick would press the form's first button.
    if (event.key === "Enter" && event.target.type === "checkbox") return event.preventDefault();
    const isTyping = event.target.matches('input:not([type="checkbox"]), select, textarea');
    const key = event.key.toLowerCase();
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, key)) return;
    event.preventDefault();
    keys[key](key);
  });
  document.getElementById("review").addEventListener("change", ({ target }) => {
    if (target === tickAll) boxes.forEach((box) => (box.checked = tickAll.checked));
    tickAll.checked = ticked() === boxes.length;
    ticks.textContent = `${ticked()} ticked`;
  });
  rows.forEach((row, index) => row.addEventListener("click", () => index !== place && view(index)));
  view(Math.min(Number(sessionStorage.getItem(memory("place"))), rows.length - 1));
  rows[place].scrollIntoView({ block: "nearest" });
}
