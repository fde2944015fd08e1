"""Workflows that commands call: labelling and cutting recordings, and exporting a model."""
