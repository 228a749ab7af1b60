"""vl-convert, in a process of its own, since it aborts its process where it cannot go on.

That process runs this file as a script, so the file imports nothing else of pollbench's.
"""

import pickle
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

# A kind of file, and the specification of its chart. A `.js` is Vega's own scripts, and has none.
Order = tuple[str, dict[str, Any]]


class ConverterStopped(Exception):
    """vl-convert gave no files. The message says why."""


def convert(orders: Sequence[Order]) -> list[bytes]:
    """The content of each file. Starting takes a second, so order many at once."""
    # -P keeps this folder's modules from hiding any of the same name.
    command = [sys.executable, "-P", __file__]
    try:
        done = subprocess.run(command, input=pickle.dumps(orders), capture_output=True)
    except OSError as error:
        raise ConverterStopped(f"vl-convert could not start: {error.strerror}") from error
    if done.returncode == 1:
        # Python's status for an exception, whose message ends the traceback.
        cause = done.stderr.decode(errors="replace").rpartition("Error: ")[2].partition("\n")[0]
        raise ConverterStopped(f"vl-convert failed: {cause.strip()}")
    if done.returncode:
        raise ConverterStopped(
            "vl-convert crashed, as it does under a limit on virtual memory (ulimit -v). "
            "Try again where there is no such limit"
        )
    contents: list[bytes] = pickle.loads(done.stdout)
    return contents


def _content(kind: str, spec: dict[str, Any]) -> bytes:
    import vl_convert

    if kind == ".js":
        return vl_convert.javascript_bundle().encode()  # type: ignore[call-arg]
    svg = vl_convert.vegalite_to_svg(spec)
    if kind == ".png":
        return vl_convert.svg_to_png(svg, 2)
    if kind == ".pdf":
        return vl_convert.svg_to_pdf(svg)
    return svg.encode()


if __name__ == "__main__":
    pickle.dump([_content(*order) for order in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
