"""Recurrent language models (Mikolov et al., 2011), alone or interpolated with each other and with n-grams."""
