"""Trials and the session loop, over a display, a tracker and keys."""
