"""Assumes that, given the covariates, who responds has nothing to do with the vote, and that their
effects on the log odds of responding add up.
"""

from pollbench_plugins.weighting.propensity import PropensityWeighting


class Ipw(PropensityWeighting):
    """The latest poll, weighted by the inverse of each respondent's chance of responding.

    With `missing=keep` those who lack a covariate get the mean factor of those who answered it.
    With `missing=drop` they are left out.
    """

    name = "ipw"
