"""MUBP's model of selection, and the probit behind it."""
