"""Head-to-heads, sweeps, gains from covariates, and scores by date."""
