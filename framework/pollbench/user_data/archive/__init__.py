"""A user's own polls, populations and results as a benchmark.

`files` reads what the TOML file names, `cases` makes the cases, and `benchmark` wraps them.
"""
