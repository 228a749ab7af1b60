"""How many joint draws of the areas' shares to make, so that their memory is bounded."""

from pollbench import Floats

DRAWS, FEWEST_DRAWS = 2000, 100
# That is 400 MB, and a command holds those of several estimators.
_MOST_NUMBERS = 50_000_000


def draws_for(areas: int, options: int) -> int:
    """The usual number, or fewer where there are over 25,000 shares to draw."""
    return max(min(DRAWS, _MOST_NUMBERS // (areas * options)), FEWEST_DRAWS)


def notes_on(draws: Floats | None) -> list[str]:
    """A note, if their size has limited these `draws`, which are shaped (draw, area, option)."""
    if draws is None or draws_for(*draws.shape[1:]) == DRAWS:
        return []
    return [f"With so many areas and options, chances and seats come from {len(draws):,} draws"]
