"""One colour for each estimator. Charts name their entries too, so colour is never the only cue."""

import zlib
from colorsys import hls_to_rgb

from pollbench.user_data import defaults

INK, GREY, PALE = "#1b1f24", "#6e7781", "#b6bec7"
# Okabe and Ito's colours, which stay apart in every common colour blindness, then Paul Tol's.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#882255", "#999933", "#44aa99", "#aa4499", "#117733"),
    *("#cc6677", "#664400", "#6699cc", "#225555", "#ee3377", "#997700"),
    *("#004488", "#663333"),
)

# Those that are seen most have the most distinct colours.
_USUAL = (
    *(defaults.WEIGHTING, defaults.MODEL, *defaults.LEAN_ON_HISTORY),
    *(defaults.SELECTION, defaults.TOTAL_ERROR, defaults.PUBLISHED),
)


def colour_of(estimator: str) -> str:
    """The same on every page. Parameters do not change it."""
    name = estimator.partition(":")[0]
    if name == defaults.RAW:
        return GREY
    if name in _USUAL:
        return PALETTE[_USUAL.index(name)]
    hue = zlib.crc32(name.encode(errors="replace")) % 360 / 360
    return "#" + "".join(f"{round(255 * part):02x}" for part in hls_to_rgb(hue, 0.36, 0.45))
