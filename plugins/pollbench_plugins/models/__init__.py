"""The models behind `mrp`, `bart` and `classifier`.

`cells` tallies the polls under their `base_weights`, and `chain` splits the vote into binary
stages. Each is fitted by `multilevel` (with `formula`, `design`, `posterior` and `laplace`), by
`trees` or by `bootstrap`. `frame` adds the predictions up over the population, and `imputation`
lends the same model to sources.
"""
