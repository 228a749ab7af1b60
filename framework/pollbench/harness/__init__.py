"""Runs every entry on every case, under the rules of fairness."""
