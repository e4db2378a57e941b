"""Back ends of the runner. Only this package imports PsychoPy or pylink."""
