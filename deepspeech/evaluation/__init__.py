"""Measuring a recognizer: error rates, the report, and tuning."""
