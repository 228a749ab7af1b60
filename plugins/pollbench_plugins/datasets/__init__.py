"""The codes and readers that sources and benchmarks share."""
