"""The models behind `mrp` and `bart`.

`cells` tallies the polls under their `base_weights`, and `chain` splits the vote into binary
stages. Each is fitted by `multilevel` (with `formula`, `design`, `posterior` and `laplace`) or by
`trees`. `frame` adds the predictions up over the population, and `imputation` lends the same model
to sources.
"""
