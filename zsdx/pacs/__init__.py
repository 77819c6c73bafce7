"""Readings as DICOM objects for a PACS."""
