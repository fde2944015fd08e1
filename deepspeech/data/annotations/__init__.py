"""ELAN's and Praat's files, and their tiers."""
