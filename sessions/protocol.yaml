# What happens in a session. docs/protocol.md explains every key.
# A participant keeps the settings that were in force when they first came.

seed: 2019                  # with the participant's ID, this fixes every order
default_rig: smi-red        # a file in calibration/

timing:
  blank_ms: 2000            # Berga et al., section 2.3
  free_viewing_ms: 5000     # Berga et al., section 2.3
  feedback_ms: 1500         # our choice; training only
  search_limit_ms: null     # null: no limit, as in the paper
  hold_after_trigger_ms: 0  # for pilots: keep the image up, so that `tune` can judge longer dwells

dwell:
  dwell_ms: 1000            # Berga et al., section 2.3
  aoi_margin_deg: 1.0       # Berga et al., section 2.3; added to each side of the target
  flicker_ms: 80            # our choice: an interruption up to this long counts as on target
  blink_ms: 700             # our choice: a blink up to this long pauses the count
  blink_lost_share: 0.2     # our choice: this much of a blink must be lost samples
  inside_share: 0.7         # our choice: this much of the dwell must be truly inside

fixation_cue:               # proposed in section 3.2 of the paper, which used none
  enabled: false
  hold_ms: 300
  radius_deg: 1.5

calibration:                # the paper gives the 12 points and the red dot; the numbers are ours
  background_rgb: [128, 128, 128]
  dot_rgb: [255, 0, 0]
  dot_deg: 0.6
  move_ms: 500
  settle_ms: 600
  measure_ms: 800
  max_mean_error_deg: 1.0
  max_point_error_deg: 1.5
  max_bad_points: 2
  max_drift_deg: 1.5

alerts:                     # our choices
  long_search_ms: 30000
  no_gaze_ms: 2000
  tracker_silent_ms: 2000   # no sample at all for this long pauses the session
  near_miss_deg: 1.0        # a full dwell this close to the box, then the key, is flagged

usable:                     # our choices, for the verdict at the end of a session
  max_loss_share: 0.2
  max_late_frame_share: 0.01

keys:
  continue: space
  absent: n
  pause: escape
  # The operator's keys must type nothing, so that a typed note cannot press them.
  resume: f2
  recalibrate: f4
  skip: f8
  quit: f9

texts:                      # {continue} and {absent} stand for the keys
  welcome: |-
    Welcome.

    You will see a series of pictures. Please keep your head still.

    Press {continue} to begin.
  seating: |-
    Sit comfortably and look at the screen.

    Find the {absent} key, rest a finger on it, and press it once.
  calibration: |-
    A red dot will move across the screen.
    Follow it with your eyes and look at its centre.

    Press {continue} to start.
  training: First, some practice.
  free_viewing: |-
    Look freely at each picture. There is nothing to find or press.

    Press {continue} to start.
  search: |-
    When you find the target, keep looking at it until the picture disappears.
    If there is none, or you cannot find it, press {absent}.

    Press {continue} to start.
  feedback_found: Well done. You found the target.
  feedback_absent: Correct. There was no target.
  feedback_missed: There was a target in that picture.
  training_again: |-
    Let us practise a little more.

    Press {continue} to go on.
  rest: |-
    Take a short rest, but keep your head in place.

    Press {continue} when you are ready, then look at the red dot.
  closing_validation: |-
    Nearly done. Please follow the red dot once more.

    Press {continue} to start.
  session_done: |-
    This part is finished. Thank you.

    Press {continue} to go on.
  paused: Please wait for the experimenter.

# Session 1 takes one block from every family, drawn per participant. Session 2 takes the rest.
# A block may also set `task: search` or `task: free_viewing`. Its text is shown for search only.
families:
  - - {name: feature-conjunction, type: 6, text: "Find the red bar that leans to the right."}
    - {name: bar-presence, type: 7, subtypes: [bar-presence], text: "Find the ring with a bar."}
    - {name: bar-absence, type: 7, subtypes: [bar-absence], text: "Find the ring without a bar."}
  - - {name: corner-angle, type: 1}
    - {name: grouping, type: 5}
  - - {name: orientation, type: 12, text: "Find the tilted bar. Its angle varies."}
    - {name: size, type: 11, text: "Find the disc that is larger or smaller than the others."}
  - - {name: brightness-dark, type: 10, subtypes: [dark], text: "Find the lightest disc."}
    - {name: brightness-light, type: 10, subtypes: [light], text: "Find the darkest disc."}
  - - {name: contour, type: 4}
    - {name: roughness, type: 8, text: "Find the small dent in the surface."}
  - - {name: colour-red, type: 9, subtypes: [red-on-grey, red-on-red], text: "Find the reddest disc."}
    - {name: colour-blue, type: 9, subtypes: [blue-on-grey, blue-on-red], text: "Find the bluest disc."}
  - - {name: segmentation-angle, type: 2}
    - {name: segmentation-spacing, type: 3}
  - - {name: categorisation, type: 15, text: "Find the one bar whose angle no other has. Its angle varies."}
    - {name: heterogeneity, type: 13, text: "Find the one bar whose angle no other has. Its angle varies."}
    - {name: linearity, type: 14, text: "Find the bar that breaks the pattern. Its angle varies."}
