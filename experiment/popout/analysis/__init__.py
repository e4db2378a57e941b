"""Measures, statistics and reports made from the recordings."""
