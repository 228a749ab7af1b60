"""Sheets as typed tables, with errors that name the column and the row.

`interviews` reads a poll's respondents, `populations` its targets, `previous` and `results` the
votes of elections, and `toplines` a series of polls.
"""
