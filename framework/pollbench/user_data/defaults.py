"""What `adjust` and `average` use unless told otherwise.

The plugins are named here and nowhere else, so installing a plugin never changes anyone's figures.
"""

from pollbench.core.kinds import SamplingName

# Of a poll that does not say. It has the wider total error, so it is the safe one to assume.
SAMPLING: SamplingName = "opt-in"

# The headline is under these weights: new ones, or with no population the poll's own.
WEIGHTING, PUBLISHED = "raking", "pollster"
# It gives the headline instead where it answers more areas.
MODEL = "mrp"
# Beside the headline: the poll as it stands, and what selection on the answer itself would do.
RAW, SELECTION = "unweighted", "mubp"
# On more areas than this, the last is too slow to run unasked.
MOST_AREAS_FOR_SELECTION = 60
# Of more questions than this, only the first has the models beside its headline.
MOST_QUESTIONS_FOR_MODELS = 10

# Each of these takes the measure as its parameter `of`.
TOTAL_ERROR, FORECAST = "total-error", "blend"
# Their track records were earned with earlier results, which a poll may come without.
LEAN_ON_HISTORY = (FORECAST, "shrink")
# What charts of the standings mark as the yardsticks.
BASELINES = (RAW, PUBLISHED, "last-result")
PAST_VOTE_SOURCE = "past-vote"

# `average` quotes the forecast, and shows these beside it.
AVERAGES = (RAW, "mean", "ema", "kalman")
HOUSE_EFFECTS = "kalman"
