"""The queue of sentences and the worker that steps the models."""
