"""Estimating from the last election's result."""
