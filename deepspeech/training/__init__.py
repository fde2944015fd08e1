"""Training: from data sets and a configuration to a model folder."""
