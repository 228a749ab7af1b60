"""Typed tables as a `Task`. `adjust`, `average` and archives all build theirs here."""
