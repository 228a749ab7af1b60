"""Models of the vote in each cell, and how they are carried over to a frame."""
