"""Text to disease: clauses and their embeddings."""
