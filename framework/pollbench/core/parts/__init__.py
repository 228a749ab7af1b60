"""What estimators are built from, the built-ins among them.

To weight: `sample` says who is adjusted, `design_matrix` codes them, and `reference` holds the
source's records. `bootstrap` redraws the weights of either.

To model: `cells` tallies the polls under their `base_weights`, `chain` splits the vote into binary
stages, and `frame` adds each stage's predictions up to `votes`. `poststratification` does all that
for any model, by `refits`.
"""
