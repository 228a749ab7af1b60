"""Series of polls: averaging, tracking and pooling them, and their total error."""
