"""The model, its vocabulary of signs, and its folder."""
