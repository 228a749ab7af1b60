"""The built-in benchmarks: real elections and urns."""
