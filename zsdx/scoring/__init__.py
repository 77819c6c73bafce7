"""Embeddings and diseases to readings."""
