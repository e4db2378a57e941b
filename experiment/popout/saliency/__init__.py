"""Scoring saliency models against the recordings, the masks and psychophysics."""
