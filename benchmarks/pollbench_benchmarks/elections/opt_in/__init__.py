"""Opt-in samples, read by one interpreter from the tables `codes.toml` and `questions.csv`."""
