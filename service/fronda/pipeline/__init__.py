"""The path of a request: validation, the choice of a model, segmenting, and submission to the engine."""
