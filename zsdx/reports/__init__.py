"""Readings as words, a PDF, a table or a picture."""
