# The rig of Berga et al. 2019, section 2.2. docs/trackers.md gives the two-PC set-up.
tracker: smi
screen_index: 0         # the participant's screen, counted from 0
width_px: 1280
height_px: 1024
width_mm: 340           # of the picture, without the frame
height_mm: 270
distance_mm: 600        # from the eyes to the screen
px_per_deg: 40          # the stimuli are drawn for this; `check` compares it with the sizes above
refresh_hz: 60
sample_rate_hz: 50
link_latency_ms: 0      # the shortest time from the eye to this PC, if you know it
correct_gamma: false    # see `popout monitor`
head_restraint: chin rest
options:
  address: 127.0.0.1          # of the PC that runs iView X
  command_port: 4444          # iView X listens here
  listen_port: 5555           # iView X sends here
  save_folder: C:/popout-data # on the iView X PC; make it first, as iView X reports no failure
  calibration_points: 9       # 2, 5 or 9; a Hi-Speed also takes 13
  check_level: 2              # how strictly iView X accepts a point, from 0 to 3
  native_validation: true     # also run and record iView X's own validation
  reply_timeout_s: 3
  point_timeout_s: 20
