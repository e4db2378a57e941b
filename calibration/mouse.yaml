# For rehearsals: the pointer is the gaze, and a held button is a blink.
# The window fills whatever screen there is; the sizes below serve only `stimuli generate`.
tracker: mouse
screen_index: 0
width_px: 1280
height_px: 1024
width_mm: 340
height_mm: 270
distance_mm: 600
px_per_deg: 40
refresh_hz: 60
sample_rate_hz: 60
head_restraint: none
