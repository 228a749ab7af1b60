"""Runs every entry on every case, under the rules of docs/scores.md.

`run` makes a `plan` and takes it through three `stages`. `pairing` gives each entry its own copy of
the task, cut down to its covariate set, and marks hindsight. `entry` seeds each call from names.
`workloads` gives every estimator the same draws of an urn or a `twin`, and `rows` sets the answers
beside the truth. `workers/` and `cache/` are machinery, and change no estimate.
"""
