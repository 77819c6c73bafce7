"""`zsdx train`: the stages that make a model, and their loop."""
