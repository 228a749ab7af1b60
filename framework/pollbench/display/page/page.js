// Tables sort by any column, and long ones start with their first rows.
for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  let shown = Number(table.dataset.shown ?? Infinity);
  const cut = () => [...body.rows].forEach((row, place) => (row.hidden = place >= shown));

  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const rows = [...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column], sign));
      body.append(...rows);
      cut();
    });
  });

  if (shown < body.rows.length) {
    const more = document.createElement("button");
    more.className = "more";
    more.textContent = `Show all ${body.rows.length} rows`;
    more.addEventListener("click", () => {
      shown = Infinity;
      cut();
      more.remove();
    });
    table.parentElement.after(more);
    cut();
  }
}

// The pixels that a table's names must leave for its figures.
const FREE = 150;

// A wide table scrolls under its names. A column shows whole or not at all, or 12.34 reads as 12.3.
function hideCutColumns(box) {
  const { rows } = box.firstElementChild;
  const frame = box.getBoundingClientRect();
  const spans = [...rows[0].cells].map((heading) => heading.getBoundingClientRect());
  box.parentElement.classList.toggle("wide", box.scrollWidth > box.clientWidth + 4);
  let [kept, from] = [0, frame.left];
  spans.forEach(({ left, right, width }, column) => {
    const room = frame.right - from;
    const stays = column === kept && rows[0].cells[column].matches(".key") && room - width > FREE;
    const cut = !stays && width < room && (left < from - 4 || right > frame.right + 4);
    for (const { cells } of rows) {
      cells[column].classList.toggle("cut", cut);
      cells[column].classList.toggle("stays", stays);
      if (stays) cells[column].style.setProperty("--left", `${from - frame.left}px`);
    }
    if (stays) [kept, from] = [kept + 1, from + width];
  });
}

const resized = new ResizeObserver((seen) =>
  seen.forEach((one) => hideCutColumns(one.target.closest(".scroll"))),
);
for (const box of document.querySelectorAll(".scroll")) {
  box.addEventListener("scroll", () => hideCutColumns(box));
  [box, box.firstElementChild].forEach((element) => resized.observe(element));
}

// A cell with no figure goes last, whichever way the figures run.
function compare(a, b, sign) {
  const [x, y] = [a.dataset.v, b.dataset.v];
  if (x !== undefined && y !== undefined) return sign * (x - y);
  if (x !== undefined || y !== undefined) return x === undefined ? 1 : -1;
  return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
}

// As many panels to a row as fit, in rows of even length, stretched to the width at hand.
function fit(spec, width) {
  const { panels, margin, gap } = spec.usermeta;
  // On paper many panels are narrow and a little shrunk, as a tall chart leaves a gap before it.
  const squeezed = printing && panels > 2;
  const room = (squeezed ? 1.17 * width : width) - margin - 10;
  const least = (squeezed ? 0.65 : 1) * spec.spec.width;
  const most = Math.max(1, Math.floor((room + 20) / (least + gap)));
  spec.columns = Math.ceil(panels / Math.ceil(panels / most));
  const each = (room + 20) / spec.columns - gap;
  spec.spec.width = Math.max(120, Math.min(each, 2.4 * spec.spec.width));
  return spec;
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Vega's own tooltip can leave a narrow screen, and prints a missing value as "null".
const tooltip = document.body.appendChild(element("div"));
tooltip.id = "vg-tooltip-element";
const hideTooltip = () => tooltip.classList.remove("visible");

function showTooltip(handler, event, item, fields) {
  const known = Object.entries(fields ?? {}).filter(([, value]) => !/^(null|undefined|NaN|)$/.test(value));
  tooltip.replaceChildren(...known.map(([name, value]) => element("div", element("b", name), ` ${value}`)));
  tooltip.classList.toggle("visible", known.length > 0);
  const { clientWidth, clientHeight } = document.documentElement;
  const place = (pointer, size, room) => Math.max(4, pointer + size + 16 < room ? pointer + 12 : pointer - size - 12);
  tooltip.style.left = `${place(event.clientX, tooltip.offsetWidth, clientWidth)}px`;
  tooltip.style.top = `${place(event.clientY, tooltip.offsetHeight, clientHeight)}px`;
}
// It stays where it is on the screen, so it would outlive the mark that it names.
addEventListener("scroll", hideTooltip, true);
addEventListener("resize", hideTooltip);

const widths = new Map();

async function draw(chart, width = chart.clientWidth) {
  if (!width || Math.abs(width - (widths.get(chart) ?? 0)) < 40) return;
  widths.set(chart, width);
  const spec = fit(JSON.parse(chart.nextElementSibling.textContent), width);
  // `ast` has Vega interpret its expressions, since the page's policy forbids compiling them.
  const options = { mode: "vega-lite", renderer: "svg", actions: false, ast: true };
  await vegaEmbed(chart, spec, { ...options, tooltip: showTooltip });
  chart.classList.add("drawn");
}

// A long report has over a hundred charts, so each waits until a reader comes near it.
const near = new IntersectionObserver(
  (seen) => seen.filter((one) => one.isIntersecting).forEach((one) => draw(one.target)),
  { rootMargin: "1500px" },
);
const charts = document.querySelectorAll(".chart");
charts.forEach((chart) => near.observe(chart));
const redraw = () => [...widths.keys()].forEach((chart) => draw(chart));
addEventListener("resize", () => printing || redraw());

// A finger cannot hover, and is blunt, so a tap counts as pointing at the nearest mark.
const REACH = 24;
addEventListener("click", ({ target, clientX, clientY }) => {
  hideTooltip();
  let [least, tapped] = [REACH];
  const marks = target.closest(".chart")?.querySelectorAll(".role-mark:not(.mark-line) > *");
  for (const mark of marks ?? []) {
    const { left, right, top, bottom } = mark.getBoundingClientRect();
    const away = (at, from, to) => Math.max(from - at, at - to, 0);
    const distance = Math.hypot(away(clientX, left, right), away(clientY, top, bottom));
    if (mark.__data__?.tooltip && distance <= least) [least, tapped] = [distance, mark];
  }
  tapped?.dispatchEvent(new PointerEvent("pointermove", { bubbles: true, clientX, clientY }));
});

// Paper neither opens nor scrolls. It gets every section, and each table in parts that fit its width.
const PAPER = 680;
let printing;

function printTable(table) {
  const paper = document.createElement("div");
  paper.className = "paper";
  paper.style.width = `${PAPER}px`;
  table.parentElement.after(paper);
  const keys = table.tHead.querySelectorAll(".key").length;
  const columns = table.rows[0].cells.length;
  let start = keys;
  do {
    const part = paper.appendChild(table.cloneNode(true));
    const drop = (column) => [...part.rows].forEach((row) => row.deleteCell(column));
    for (const row of part.rows) row.hidden = false;
    // Chromium leaves buttons blank where it repeats the headings on a new page.
    part.querySelectorAll("button").forEach((button) => button.replaceWith(...button.childNodes));
    for (let column = keys; column < start; column++) drop(keys);
    let end = columns;
    for (; end > start + 1 && part.offsetWidth > PAPER; end--) drop(-1);
    start = end;
  } while (start < columns);
}

addEventListener("beforeprint", () => {
  if (printing) return;
  printing = [...document.querySelectorAll(".section:not([open])")];
  printing.forEach((section) => (section.open = true));
  const visible = (part) => !part.closest("details:not([open])");
  [...document.querySelectorAll("table")].filter(visible).forEach(printTable);
  document.body.classList.add("printing");
  [...charts].filter(visible).forEach((chart) => draw(chart, PAPER));
});
addEventListener("afterprint", () => {
  printing?.forEach((section) => (section.open = false));
  printing = undefined;
  document.querySelectorAll(".paper").forEach((paper) => paper.remove());
  document.body.classList.remove("printing");
  redraw();
});

// Two methods' mean gap, with its paired interval, and the elections that each won.
function comparePair(box) {
  const { names, colours, elections, errors, t } = JSON.parse(box.lastElementChild.textContent);
  const [first, second] = [...box.querySelectorAll("select")].map((menu) => menu.selectedIndex);
  const gaps = errors[first].map((error, place) => error - errors[second][place]);
  const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
  const gap = mean(gaps);
  const margin = t * Math.sqrt(mean(gaps.map((one) => (one - gap) ** 2)) / (gaps.length - 1));
  const signed = (value) => value.toFixed(2).replace(/^(?!-)/, "+").replace("-", "−");
  let words = `The first's error less the second's is ${signed(gap)} points`;
  if (t) words += ` (95% interval ${signed(gap - margin)} to ${signed(gap + margin)})`;
  words += t && Math.abs(gap) > margin ? "." : ", which could be chance.";
  const wins = (winner, sign) => {
    const won = elections.map((name, place) => [name, sign * gaps[place]]).filter(([, by]) => by > 0);
    const items = won.map(([name, by]) => element("li", name, element("small", ` by ${by.toFixed(2)}`)));
    const list = element("ul", ...items);
    list.style.borderColor = colours[winner];
    return [element("p", element("b", names[winner]), ` won ${won.length} of ${gaps.length}.`), list];
  };
  box.querySelector("div").replaceChildren(element("p", words), ...wins(first, -1), ...wins(second, 1));
}

for (const box of document.querySelectorAll(".pairs")) {
  box.addEventListener("change", () => comparePair(box));
  comparePair(box);
}
