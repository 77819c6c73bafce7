"""`zsdx evaluate`: every figure comes through the path that users take."""
