"""Opening a page in a browser, and printing it."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

# A sheet whose ink ends above this part of its height is near empty.
NEAR_EMPTY = 0.2


def visit(browser, path, open_all=True):
    """The page on a phone, and all that it should not have done. It can have every part drawn."""
    page = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True)
    faults = []
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url != path.as_uri() and faults.append(sent.url))
    page.goto(path.as_uri())
    if open_all:
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    for chart in page.locator(".chart").all()[: None if open_all else 1]:
        chart.evaluate("chart => chart.scrollIntoView()")
        chart.locator("xpath=self::*[contains(@class, 'drawn')]").wait_for(timeout=120_000)
    return page, faults


def scroll_to(mark):
    """A scroll hides tooltips, and its event comes with the next frame, so this waits for that."""
    mark.evaluate("""async mark => {
      mark.scrollIntoView({ block: "center" });
      await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    }""")
    return mark


def words_before_the_first_chart(page):
    return page.evaluate("""() => {
      const before = new Range();
      before.setStartBefore(document.querySelector("main"));
      before.setEndBefore(document.querySelector(".chart"));
      return before.toString().trim().split(/\\s+/);
    }""")


def sheets(page):
    """For each sheet of the page on A4, how far down it the ink goes."""
    if not shutil.which("pdftoppm"):
        pytest.skip("needs poppler")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        margin = dict.fromkeys(["top", "right", "bottom", "left"], "1cm")
        page.pdf(path=folder / "page.pdf", format="A4", margin=margin)
        command = ["pdftoppm", "-gray", "-r", "30", folder / "page.pdf", folder / "sheet"]
        subprocess.run(command, check=True)
        return [_inked(path) for path in sorted(folder.glob("sheet*"))]


def _inked(path):
    _, size, _, pixels = path.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    rows = (np.frombuffer(pixels, np.uint8).reshape(height, width) < 240).any(axis=1)
    return np.flatnonzero(rows).max(initial=0) / height
