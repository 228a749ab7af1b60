"""The options that a poll does not list: which of its shares holds each, and filling them in."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pollbench.core.errors import InputError
from pollbench.core.table import Floats, Ints
from pollbench.user_data.files.sheet import list_rows, listing
from pollbench.user_data.tables.recodes import merge_recode
from pollbench.user_data.tables.toplines.columns import is_other
from pollbench.user_data.tables.toplines.fieldwork import ordinals
from pollbench.user_data.tables.toplines.figures import OPTION

# Chance and house effects move a share by this much, so nothing smaller can be traced.
TRACEABLE = 0.03
# Pollsters take up a new party, or drop an old one, within about this many days of each other.
CHANGEOVER_DAYS = 14
# A poll is complete if its shares leave no more than rounding could.
_COMPLETE = 0.015
# A party stands out by this many SDs between polls, and by no less than rounding could give.
_BEYOND_SCATTER, _LEAST_NOISE = 3, 0.015
# A party near a pollster's threshold is listed only when it does well, and so looks larger.
_NEAR_THRESHOLD = 0.0375
# An option is new only if this many polls came before the first that lists it.
_POLLS_BEFORE_NEW = 3
_HALF_LIFE = 7
# A gap's host is the column of the share that holds it, or else one of these: those who named no
# option, who come after the last column; Other and then everybody; or, for a new party, nobody.
_REST, _SPREAD, _NOBODY = -1, -2, -3


@dataclass(frozen=True)
class Hosts:
    """The `codes` of the share that holds each gap, and the options and rows where none shows."""

    codes: pd.DataFrame
    untraced: list[tuple[str, pd.Index]]

    def doubts(self, shares: pd.DataFrame, named: bool) -> Iterator[InputError]:
        """An error for each that is untraced.

        If the options are `named`, a poll of only two is a head-to-head, and hides none in either.
        """
        for option, rows in self.untraced:
            if not named or shares.loc[rows].count(axis=1).max() > 2:
                yield InputError(
                    f"{option!r} is blank in {listing('row', sorted(rows))}, where the shares are "
                    "already complete, and the nearest polls do not show which of them holds it",
                    remedy="If it was not offered, write 0 there. If you know which, "
                    f"give --recodes a file with: {merge_recode(OPTION, 'NAME', [option])}",
                )


def gaps(polls: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """Where a poll does not list an option that another poll of its race does."""
    return shares.isna() & shares.notna().groupby(polls["race"]).transform("any")


def find_hosts(polls: pd.DataFrame, shares: pd.DataFrame) -> Hosts:
    """A small gap in a complete poll is inside Other. A larger one is where nearby polls show."""
    values, unlisted = _with_rest(shares), gaps(polls, shares).to_numpy()
    others = np.array([is_other(str(name)) for name in shares])
    complete, other = values[:, _REST] <= _COMPLETE, _other_of(shares)
    codes = np.tile(np.where(complete & (other != _REST), other, _SPREAD)[:, None], len(others))
    codes[:, others] = _REST
    days, houses = np.asarray(ordinals(polls["end"])), pd.factorize(polls["pollster"])[0]
    untraced = []
    for race in polls.groupby("race").indices.values():
        large = (values[race, :_REST] > _LEAST_NOISE).any(axis=0)
        for option in np.flatnonzero(unlisted[race].any(axis=0) & large & ~others).tolist():
            for places, host in _traced(days[race], houses[race], values[race], option, others):
                if host is None:
                    untraced.append((shares.columns[option], polls.index[race[places]]))
                codes[race[places], option] = _SPREAD if host is None else host
    return Hosts(pd.DataFrame(codes, shares.index, shares.columns), untraced)


def _traced(
    days: Ints, houses: Ints, values: Floats, option: int, others: NDArray[np.bool_]
) -> Iterator[tuple[Ints, int | None]]:
    """Some of one race's polls that lack an option, and their host, or None if none shows.

    A pollster's polls are judged together, since one alone is noisy and the habit is the house's.
    """
    listed = ~np.isnan(values[:, option])
    usual = _nearby(days, np.where(listed[:, None], values, np.nan))
    excess, is_new = np.nan_to_num(values - usual), _is_new(days, houses, listed)
    noise = (_BEYOND_SCATTER * _scatter(days[listed], values[listed, :_REST])).clip(_LEAST_NOISE)
    lacking = np.flatnonzero(~listed)
    for group in pd.Series(lacking).groupby([houses[lacking], is_new[lacking]]).indices.values():
        places = lacking[group]
        share, over = usual[places, option].mean(), excess[places].mean(axis=0)
        in_other, in_parties = over[:_REST][others].sum(), np.where(others, 0, over[:_REST])
        reported = values[places, :_REST]
        complete = np.median(values[places, _REST]) <= _COMPLETE
        # Between two candidates, a house's lean would look like a hidden third.
        is_duel = (~np.isnan(reported[:, ~others])).sum(axis=1).max() < 3
        fits_in_other = np.nansum(reported[:, others]) / len(places) >= share / 2 and (
            share <= _NEAR_THRESHOLD or share - in_other <= noise[others].sum()
        )
        blanks = (usual[places, :_REST] * (np.isnan(reported) & ~others)).mean(axis=0)
        hidden = min(in_parties.sum(), share - in_other)
        if _stands_out(in_parties, in_other, blanks, option, noise) and (complete or not is_duel):
            yield places, int(in_parties.argmax())
        elif share <= TRACEABLE or hidden <= max(share / 2, TRACEABLE):
            if share > TRACEABLE and in_other < share / 2 <= over[_REST]:
                yield places, _REST
        elif is_new[places[0]] and not is_duel:
            yield places, _NOBODY
        elif complete and not fits_in_other:
            yield places, None


def _stands_out(
    excess: Floats, in_other: float, blanks: Floats, option: int, noise: Floats
) -> bool:
    """Whether one party alone has an `excess` over its usual share that this option accounts for.

    `blanks` are the usual shares of the unlisted parties, and `in_other` is Other's excess.
    """
    second, largest = np.sort(excess)[-2:]
    share, unexplained = blanks[option], min(excess.sum(), blanks.sum() - in_other)
    if largest < max(2 * share / 3, 3 * second, noise[excess.argmax()]) or unexplained <= share / 2:
        return False
    # It holds either all the unlisted parties, or the one that is nearest in size.
    misfit = min(abs(share - largest), abs(blanks.sum() - largest))
    return bool(misfit <= min(largest / 3, *np.abs(blanks[blanks > 0] - largest)))


def _scatter(days: Ints, values: Floats) -> Floats:
    """Each share's SD from chance and house effects, going by the steps between polls."""
    steps = pd.DataFrame(values[np.argsort(days, kind="stable")]).diff()
    return np.asarray(np.sqrt((steps**2).mean().fillna(0) / 2))


def _is_new(days: Ints, houses: Ints, listed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether each poll is from before its pollster took up an option that the first polls lack."""
    first = days[listed].min()
    if (days < first).sum() < _POLLS_BEFORE_NEW:
        return np.zeros(len(days), bool)
    taken_up = pd.Series(days).where(listed).groupby(houses).transform("min")
    return np.asarray(days < taken_up.fillna(first + CHANGEOVER_DAYS))


def fill_gaps(polls: pd.DataFrame, shares: pd.DataFrame, hosts: pd.DataFrame) -> pd.DataFrame:
    """An option that a poll does not list gets its share in the nearest polls that do.

    That comes out of its host, as far as the host reaches. It stays NaN in a race where no poll
    lists it.
    """
    if not (unlisted := gaps(polls, shares).to_numpy()).any():
        return shares
    values, codes, days = (
        _with_rest(shares),
        hosts.to_numpy(),
        np.asarray(ordinals(polls["end"])),
    )
    extra = np.zeros(shares.shape)
    for race in polls.groupby("race").indices.values():
        if unlisted[race].any():
            extra[race] = _nearby(days[race], values[race, :_REST])
    extra[~unlisted | (codes == _NOBODY)] = 0

    rows, options = np.nonzero((extra > 0) & (codes != _SPREAD))
    held_by, asked = (rows, codes[rows, options]), np.zeros(values.shape)
    np.add.at(asked, held_by, extra[rows, options])
    given = np.minimum(asked, values)
    extra[rows, options] *= given[held_by] / asked[held_by]
    values -= given

    spread, other = (extra * (codes == _SPREAD)).sum(axis=1), _other_of(shares)
    in_other = np.arange(len(values)), other
    values[in_other] = (values[in_other] - spread).clip(min=0)
    kept = values[:, :_REST]
    room = (1 - extra.sum(axis=1)).clip(min=0) / np.nansum(kept, axis=1).clip(min=1e-9)
    kept *= np.where(spread > 0, room.clip(max=1), 1)[:, None]
    return pd.DataFrame(np.where(unlisted, extra, kept), shares.index, shares.columns)


def gap_notes(polls: pd.DataFrame, shares: pd.DataFrame, hosts: pd.DataFrame) -> Iterator[str]:
    """Where each option is filled in, and out of which party if it is one."""
    parties = {code: name for code, name in enumerate(shares) if not is_other(str(name))}
    for option, lacking in gaps(polls, shares).items():
        codes = hosts[option][lacking.index]
        if (new := lacking & (codes == _NOBODY)).any():
            yield f"{option} is taken to be new, and to have had no support in {list_rows(new)}"
        for code in sorted(parties.keys() & set(codes[lacking])):
            rows = list_rows(lacking & (codes == code))
            yield f"{option} is taken to be inside {parties[code]}, and split from it, in {rows}"
        if (filled := lacking & ~new & ~codes.isin(list(parties))).any():
            yield f"{option} is filled in from the nearest polls in {list_rows(filled)}"


def _with_rest(shares: pd.DataFrame) -> Floats:
    """The shares, and a last column of those who named none of the options."""
    return np.column_stack([shares.to_numpy(float), (1 - shares.sum(axis=1)).clip(lower=0)])


def _other_of(shares: pd.DataFrame) -> Ints:
    """The column of each poll's Other. Without one, the unlisted parties are in the rest."""
    listed = shares.notna().to_numpy() & [is_other(str(name)) for name in shares]
    return np.where(listed.any(axis=1), listed.argmax(axis=1), _REST)


def _nearby(days: Ints, values: Floats) -> Floats:
    """Each option's mean around each poll, with weights that halve as the days between grow."""
    distinct, place = np.unique(days, return_inverse=True)
    totals = np.zeros((len(distinct), 2, values.shape[1]))
    np.add.at(totals, place, np.stack([np.nan_to_num(values), ~np.isnan(values)], axis=1))
    # The cap keeps a poll that is decades away from weighing exactly nothing.
    halvings = (abs(distinct[:, None] - distinct) / _HALF_LIFE).clip(max=900)
    sums, weights = np.tensordot(np.exp2(-halvings), totals, 1).swapaxes(0, 1)
    return np.asarray((sums / np.where(weights > 0, weights, 1))[place])
