"""Gaze samples and what is read from them: dwells, fixations, clocks."""
