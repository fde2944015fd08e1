"""Training a punctuation tagger from text."""
