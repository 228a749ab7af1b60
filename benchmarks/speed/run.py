"""Time pollbench beside its peers and its release, and check that the answers agree.

It exits 1 if any answers disagree. A missed target or a missing peer is only reported, and the
last line says how many answers were compared.
"""

import argparse
import os
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from effort import RELEASE, TINY, Effort
from measuring import ONE_THREAD

# Each row's module and function. They are imported late, since libraries count threads on import.
ROWS = {
    "adjust-small": ("release", "adjust_small"),
    "average": ("release", "average"),
    "list": ("release", "listing"),
    "starter": ("release", "starter"),
    "leagues": ("release", "leagues"),
    "check-r": ("release", "check_r"),
    "overhead-r": ("whole_runs", "overhead_r"),
    "workers": ("whole_runs", "workers"),
    "start-up": ("whole_runs", "start_up"),
    "raking": ("wisconsin", "raking"),
    "raking-million": ("wisconsin", "raking_million"),
    "mubp": ("wisconsin", "mubp"),
    "crosstab": ("crosstab", "crosstab"),
    "tab-book": ("tab_book", "tab_book"),
    "mrp-glmmtmb": ("mrp_1988", "beside_glmmtmb"),
    "mrp-pymc": ("mrp_1988", "beside_pymc"),
    "respondents": ("scaling", "respondents"),
    "areas": ("scaling", "areas"),
    "cells": ("scaling", "cells"),
    "adjust-seats": ("big_jobs", "adjust_seats"),
    "adjust-large": ("big_jobs", "adjust_large"),
    "big-groups": ("big_jobs", "groups"),
    "big-crossed": ("big_jobs", "crossed"),
    "big-seats": ("big_jobs", "seats"),
    "big-pollsters": ("big_jobs", "pollsters"),
    "replicates": ("whole_runs", "replicates"),
    "overhead": ("whole_runs", "overhead"),
    "forecast": ("forecast", "together"),
    "forecast-apart": ("forecast", "apart"),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: {', '.join(ROWS)}")
    parser.add_argument("--tiny", action="store_true", help="sizes too small to time, as a check")
    parser.add_argument("--release", default=RELEASE, metavar="COMMIT", help="default: %(default)s")
    arguments = parser.parse_args()
    if unknown := [row for row in arguments.rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}. The rows are {', '.join(ROWS)}")
    os.environ.update(ONE_THREAD)
    effort = replace(TINY if arguments.tiny else Effort(), release=arguments.release)

    from figures import AGREE, DISAGREE

    from pollbench import InputError

    verdicts = []
    for row in arguments.rows or ROWS:
        module, function = ROWS[row]
        measure = getattr(import_module(module), function)
        print(row, flush=True)
        with TemporaryDirectory() as folder:
            try:
                for figure in measure(effort, Path(folder)):
                    print(figure, flush=True)
                    verdicts.append(figure.verdict)
            except InputError as error:
                parser.exit(2, f"{error}\n")
    agreed, compared = verdicts.count(AGREE), verdicts.count(AGREE) + verdicts.count(DISAGREE)
    print(f"{agreed} of {compared} answers agree." if compared else "No answers were compared.")
    return int(agreed < compared)


if __name__ == "__main__":
    sys.exit(main())
