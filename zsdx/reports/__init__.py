"""Readings as a PDF, DICOM objects, a table or a picture."""
