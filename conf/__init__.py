"""Hydra configuration groups. Hydra finds them only in a package."""
