"""Answering a file: one result for each of its rows."""
