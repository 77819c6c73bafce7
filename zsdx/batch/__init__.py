"""Scoring any number of files: a few at a time, here or on a cluster, and again after a kill."""
