"""Film to patch embeddings and anatomy."""
