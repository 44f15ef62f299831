// Conveniences only: every screen works without them.

// Line numbers. Only those in sight are drawn, so a list of any length costs the same.
function addLineNumbers(area) {
  const frame = Object.assign(document.createElement("div"), { className: "numbered" });
  const gutter = Object.assign(document.createElement("div"), { className: "gutter", ariaHidden: "true" });
  const numbers = gutter.appendChild(document.createElement("div"));
  const errors = [...document.querySelectorAll(`a[data-line][href="#${area.id}"]`)];
  const faulty = new Set(errors.map((link) => Number(link.dataset.line)));
  area.before(frame);
  frame.append(area, gutter);
  const { lineHeight, paddingTop } = getComputedStyle(area);
  const height = parseFloat(lineHeight);

  function draw() {
    const first = Math.floor(area.scrollTop / height);
    numbers.style.marginTop = `${parseFloat(paddingTop) - (area.scrollTop % height)}px`;
    numbers.replaceChildren(
      ...Array.from({ length: Math.ceil(area.clientHeight / height) + 1 }, (_, row) => {
        const line = first + row + 1;
        return Object.assign(document.createElement("span"), { textContent: line, className: faulty.has(line) ? "error" : "" });
      }),
    );
  }

  function select(line) {
    const lines = area.value.split("\n", line);
    const end = lines.join("\n").length;
    area.focus();
    area.setSelectionRange(end - lines.at(-1).length, end);
    area.scrollTop = (line - 2) * height;
  }

  area.addEventListener("scroll", draw);
  new ResizeObserver(draw).observe(area);
  for (const link of errors) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      select(Number(link.dataset.line));
    });
  }
  if (errors.length) area.scrollTop = (errors[0].dataset.line - 2) * height;
}

document.querySelectorAll("textarea").forEach(addLineNumbers);
document.querySelector('[aria-invalid="true"]')?.focus();

// A field may name the button that Enter presses, in place of its form's first.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.dataset.button) return;
  event.preventDefault();
  document.getElementById(event.target.dataset.button).click();
});

// Live regions. A refresh must not take away a selection, a click that is under way, or the keyboard's place.
const isLive = (event) => event.target.matches("[data-live]");
const identity = (element) => `${element.getAttribute("href") ?? element.value} ${element.closest("[id]")?.id}`;
let isPressing = false;
let focused = null;

for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
  document.addEventListener(type, (event) => (isPressing = type === "pointerdown" && event.button === 0));
}
document.addEventListener("htmx:beforeRequest", (event) => {
  if (isLive(event) && document.hidden) event.preventDefault();
});
document.addEventListener("htmx:beforeSwap", (event) => {
  if (!isLive(event)) return;
  if (isPressing || !getSelection().isCollapsed) event.detail.shouldSwap = false;
  focused = document.activeElement === document.body ? null : identity(document.activeElement);
});
document.addEventListener("htmx:afterSwap", () => {
  if (!focused || document.activeElement !== document.body) return;
  [...document.querySelectorAll("main a, main button")].find((each) => identity(each) === focused)?.focus({ preventScroll: true });
});
document.addEventListener("htmx:afterRequest", (event) => {
  if (event.detail.xhr.status === 404 && isLive(event)) location.reload();
  document.getElementById("offline").hidden = Boolean(event.detail.successful);
});
