# An SR Research EyeLink. docs/trackers.md gives the set-up.
tracker: eyelink
screen_index: 0         # the participant's screen, counted from 0
width_px: 1280
height_px: 1024
width_mm: 340           # of the picture, without the frame
height_mm: 270
distance_mm: 600        # from the eyes to the screen
px_per_deg: 40          # the stimuli are drawn for this; `check` compares it with the sizes above
refresh_hz: 60
sample_rate_hz: 1000
correct_gamma: false    # see `popout monitor`
head_restraint: chin rest
options:
  address: 100.1.1.1          # of the Host PC
  eyes: both                  # both, left or right
  calibration_type: HV13      # HV3, HV5, HV9 or HV13
  calibration_width_share: 0.88
  calibration_height_share: 0.83
  camera_setup: true          # false: calibrate at once, without waiting for the C key
  setup_timeout_s: 600
