"""Readings as a PDF, a table or a picture."""
