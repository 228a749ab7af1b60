"""The built-in estimators and sources, and the numerics they share."""
