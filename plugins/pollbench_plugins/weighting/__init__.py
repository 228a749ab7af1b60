"""Weighting a poll to a population, and what estimators of respondents share."""
