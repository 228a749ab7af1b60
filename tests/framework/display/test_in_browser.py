import re

import pytest

import pollbench as pb
from support_browser import scroll_to, visit

pytestmark = pytest.mark.slow
SCRIPT = "<script>alert(1)</script>"
# The text of charts that is shortened, outside its picture, or shrunk past reading.
CUT_LABELS = """() => [...document.querySelectorAll(".chart svg text")].filter((text) => {
  // Of ticks that would overlap, Vega hides some.
  if (text.getAttribute("opacity") === "0") return false;
  const svg = text.ownerSVGElement;
  const [box, frame] = [text, svg].map((element) => element.getBoundingClientRect());
  const outside = box.width && (box.left < frame.left - 1 || box.right > frame.right + 1);
  return text.textContent.includes("…") || outside || frame.width < 0.85 * svg.width.baseVal.value;
}).map((text) => text.textContent)"""
# Scrolls every table across. Gives the cells seen in part, those never seen, and names that left.
SCROLLING = """async () => {
  const boxes = [...document.querySelectorAll(".scroll")];
  const [partly, lost] = [[], []];
  const unseen = new Set(document.querySelectorAll(".scroll :is(th, td)"));
  for (let left = 0; boxes.some((b) => left < b.scrollWidth - b.clientWidth + 70); left += 70) {
    boxes.forEach((box) => (box.scrollLeft = left));
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    for (const box of boxes) {
      const frame = box.getBoundingClientRect();
      for (const row of box.querySelectorAll("tr")) {
        const headings = [...box.querySelectorAll("th")].map((heading) => heading.textContent);
        const name = row.cells[Math.max(headings.indexOf("#") + 1, headings.indexOf("group"))];
        const stays = [name, ...row.querySelectorAll(".stays")];
        const from = Math.max(...stays.map((cell) => cell.getBoundingClientRect().right));
        for (const cell of row.cells) {
          const text = new Range();
          text.selectNodeContents(cell);
          const { left, right } = text.getBoundingClientRect();
          const key = cell.cellIndex <= name.cellIndex || stays.includes(cell);
          const start = key ? frame.left : from;
          const whole = left > start - 1 && right < frame.right + 1;
          const inked = getComputedStyle(cell).color !== "rgba(0, 0, 0, 0)";
          if (row.hidden || !cell.textContent || (whole && inked)) unseen.delete(cell);
          else if (key) lost.push(cell.textContent);
          else if (inked && right > start && left < frame.right) partly.push(cell.textContent);
        }
      }
    }
  }
  const wide = boxes.filter((box) => box.scrollLeft).length;
  boxes.forEach((box) => (box.scrollLeft = 0));
  return { wide, partly, lost, unseen: [...unseen].map((cell) => cell.textContent) };
}"""
# Each table's cells in the page, and those that lie within the width of the paper.
ON_PAPER = """() => [...document.querySelectorAll(".table:has(table)")].map((holder) => {
  const texts = (cells) => [...new Set(cells.map((cell) => cell.textContent))].sort();
  const printed = [...holder.querySelectorAll("td")].filter(
    (cell) => cell.checkVisibility() && cell.getBoundingClientRect().right <= innerWidth);
  const rows = holder.querySelector("tbody").rows.length;
  const whole = printed.every((cell) => cell.closest("tbody").rows.length === rows);
  return [texts([...holder.querySelectorAll(".scroll td")]), whole && texts(printed)];
})"""


@pytest.fixture(scope="module")
def pages(browser, results, adjustment, averages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    found = {"run": results, "adjust": adjustment, "average": averages}
    return {n: visit(browser, pb.report(one, folder / f"{n}.html")) for n, one in found.items()}


@pytest.fixture
def visited(pages):
    return pages["run"]


@pytest.fixture(params=["run", "adjust", "average"])
def page(pages, request):
    return pages[request.param][0]


def test_every_chart_draws_offline_and_fits_a_phone(visited):
    page, faults = visited
    assert page.locator(".chart svg").count() == page.locator("figure").count() > 12
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert not faults


def test_names_show_as_text(visited):
    page, faults = visited
    assert "<script>" in page.locator("td").all_inner_texts()
    labels = page.locator("svg text").all_text_contents()
    assert {"<script>", SCRIPT, "a.b['c\"]\\", "constructor", "<u>trait"} <= set(labels)
    polls = page.locator("figure", has_text="The polls and the estimates").first
    scroll_to(polls.locator(".mark-symbol.role-mark path").first).hover(force=True)
    assert "<img src=x>" in page.locator("#vg-tooltip-element").inner_text()
    assert page.locator("img, u, h2 h1").count() == 0
    assert not faults


def test_a_table_sorts_both_ways_by_its_figures(visited):
    table = visited[0].locator(".table", has_text="Every entry: 14 areas")
    column = table.locator("th").all_inner_texts().index("PBR %") + 1
    for descending in (False, True):
        table.get_by_role("button", name="PBR %").click()
        cells = table.locator(f"td:nth-child({column})").all_inner_texts()
        figures = [float(cell.replace("−", "-").replace(",", "")) for cell in cells]
        assert figures == sorted(figures, reverse=descending)
        assert len(set(figures)) > 2


def test_a_runs_page_explains_its_methods_and_terms(visited):
    terms = {"raking", "census", "method:of=other", "PBR %", "Width"}
    fold = visited[0].locator(".fold", has_text="What the methods and terms mean")
    lines = dict(row.split("\t") for row in fold.locator("tbody tr").all_inner_texts())
    assert terms <= set(lines)
    assert all(line.endswith(".") for line in lines.values())


def test_a_sentence_that_gives_a_coverage_gives_the_width(visited):
    said = [text for text in visited[0].locator("p").all_inner_texts() if "Its 95%" in text]
    assert len(said) == 4
    assert all(re.search(r"\d points wide, held the truth", text) for text in said)


def test_no_label_of_a_chart_is_cut_off(page):
    assert page.evaluate(CUT_LABELS) == []


def test_a_long_name_is_whole_on_an_axis_in_a_heading_and_in_a_legend(visited, results):
    name = max(results.info["estimators"], key=len)
    for role in ("axis-label", "title-text", "legend-label"):
        assert name in visited[0].locator(f".role-{role} text").all_text_contents()


def test_tables_keep_their_names_and_every_digit_on_a_phone(page):
    found = page.evaluate(SCROLLING)
    assert found.pop("wide") > 0
    assert found == {"partly": [], "lost": [], "unseen": []}


def test_a_tap_near_a_mark_shows_its_tooltip_and_another_hides_it(visited):
    page = visited[0]
    figure = page.locator("figure", has_text="Dots are estimates").first
    mark = scroll_to(figure.locator(".mark-symbol.role-mark").last.locator("path").last)
    box, tooltip = mark.bounding_box(), page.locator("#vg-tooltip-element")
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] + 8)
    tooltip.wait_for()
    assert str(mark.evaluate("mark => mark.__data__.datum.estimate")) in tooltip.inner_text()
    shown = tooltip.bounding_box()
    assert 0 <= shown["x"] <= 390 - shown["width"]
    figure.locator("h3").tap()
    tooltip.wait_for(state="hidden")


def test_no_tooltip_is_cut_off_stale_or_null(visited):
    page = visited[0]
    tooltip = page.locator("#vg-tooltip-element")
    dots = page.locator(".mark-symbol.role-mark path")
    # The longest names, and the marks that lack an interval, are among every seventh.
    nulls = 0
    for place in range(0, dots.count(), 7):
        shown = dots.nth(place).evaluate("""dot => {
          dot.scrollIntoView({ block: "end" });
          const { x, y } = dot.getBoundingClientRect();
          const at = { bubbles: true, clientX: x, clientY: y };
          dot.dispatchEvent(new PointerEvent("pointermove", at));
          const tip = document.getElementById("vg-tooltip-element");
          const { left, right, top, bottom } = tip.getBoundingClientRect();
          const inside = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
          return { inside, text: tip.innerText, given: Object.values(dot.__data__.tooltip ?? {}) };
        }""")
        assert shown["inside"]
        assert "null" not in shown["text"]
        nulls += "null" in shown["given"]
    assert nulls
    scroll_to(dots.last).hover(force=True)
    tooltip.wait_for()
    page.evaluate("scrollBy(0, -50)")
    tooltip.wait_for(state="hidden")


def test_printing_shows_every_row_and_column_and_then_restores_the_page(page):
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = false)")
    page.evaluate("document.querySelectorAll('.fold').forEach(fold => fold.open = true)")
    page.evaluate("document.querySelector('tbody tr').hidden = true")
    # A4, less a browser's usual margins.
    page.set_viewport_size({"width": 717, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    tables, labels = page.evaluate(ON_PAPER), page.evaluate(CUT_LABELS)
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator(".section[open], .paper").count() == 0
    page.evaluate("document.querySelector('tbody tr').hidden = false")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert len(tables) > 2
    assert [printed for _, printed in tables] == [cells for cells, _ in tables]
    assert labels == []
