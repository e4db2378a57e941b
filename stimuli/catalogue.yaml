# What is drawn. docs/stimuli.md explains every key. After a change: popout stimuli generate
# Numbers are those of Berga et al. 2019 and of the authors' generator, unless marked as ours.
# Lengths are degrees of visual angle. Bar angles run anticlockwise from horizontal.

seed: 2019                    # our choice; the same seed gives the same pixels
images_per_level: 1           # more: each level again with new positions

layout:
  width_deg: 32
  height_deg: 25.6
  bar_length_deg: 1.875
  bar_width_deg: 0.1875
  shape_deg: 1.5              # discs, squares and triangles
  scatter_box_deg: 1.925      # the square that each scattered item keeps to itself
  band_margin_share: 0.15     # types 6, 9 and 10 leave this much empty at the top and the bottom
  grid_rows: 10
  grid_columns: 13
  grid_pitch_deg: 2.5
  target_rows: [2, 8]         # first and last, counted from 1
  target_columns: [2, 11]
  aoi_deg: 2.5                # the side of the mask
  min_target_deg: 1.5         # our choice: the least side of the trigger box before its margin
  slide_deg: 7.5              # our choice
  target_eccentricity_deg: null  # null: anywhere, as in the paper; else this far from the centre

training:
  type: conjunction
  levels: [6, 3]              # our choice: a fresh image of each subtype at its 6th and 3rd level

# Under each type are its subtypes. Levels run from hard to easy, with one image for each.
types:
  corner_angle:               # 1; levels: the angle at the apex
    default:
      levels: [180, 135, 105, 75, 45, 30, 15]
      half_width_deg: 1.75
      ramp_deg: 4.6
      max_offset_deg: 11.8

  segmentation_angle:         # 2; levels: the angle between the two sides
    single:
      levels: [0, 9.59, 19.47, 30, 41.81, 56.44, 90]
    superimposed:
      levels: [0, 9.59, 19.47, 30, 41.81, 56.44, 90]
      crossed_deg: 45

  segmentation_spacing:       # 3; levels: the length of the bars
    default:
      levels: [1.02, 1.22, 1.51, 1.97, 2.33, 2.82, 3.64]
      left_deg: 135
      right_deg: 45
      width_share: 0.1

  contour:                    # 4; levels: the number of bars in line
    default:
      levels: [3, 5, 7, 8, 9, 10]

  grouping:                   # 5; levels: the gap from the group's rim to the other items
    similar:
      levels: [2.5, 3.33, 4.17, 5, 5.83, 6.67, 7.5]
      others: squares
      radius_deg: 5
      group_items: 10
      other_items: 29
    dissimilar:
      levels: [2.5, 3.33, 4.17, 5, 5.83, 6.67, 7.5]
      others: triangles
      radius_deg: 5
      group_items: 10
      other_items: 29

  conjunction:                # 6; levels: the number of distractors
    feature:
      levels: [34, 29, 23, 18, 13, 7, 2]
      present: true
      target_rgb: [255, 0, 0]
      target_deg: 45
      other_rgb: [0, 255, 0]
    conjunctive:
      levels: [34, 29, 23, 18, 13, 7, 2]
      present: true
      target_rgb: [255, 0, 0]
      target_deg: 45
      other_rgb: [0, 255, 0]
      other_deg: 135
    feature-absent:
      levels: [34, 29, 23, 18, 13, 7, 2]
      present: false
      target_rgb: [255, 0, 0]
      target_deg: 45
      other_rgb: [0, 255, 0]
    conjunctive-absent:
      levels: [34, 29, 23, 18, 13, 7, 2]
      present: false
      target_rgb: [255, 0, 0]
      target_deg: 45
      other_rgb: [0, 255, 0]
      other_deg: 135

  asymmetry:                  # 7; levels: the pitch of the grid
    bar-presence:
      levels: [1.25, 1.67, 2.08, 2.5, 3.33, 4.17, 5]
      target_has_bar: true
    bar-absence:
      levels: [1.25, 1.67, 2.08, 2.5, 3.33, 4.17, 5]
      target_has_bar: false

  roughness:                  # 8; levels: the spectrum's exponent. A px here is 1/40 deg
    low-relief:
      levels: [1.5, 1.55, 1.6, 1.65, 1.7, 1.75, 1.8]
      rms_height_px: 0.9
      dent_volume_px3: 100
    high-relief:
      levels: [1.5, 1.55, 1.6, 1.65, 1.7, 1.75, 1.8]
      rms_height_px: 1.1
      dent_volume_px3: 100

  colour:                     # 9; levels: how much less saturated the distractors are
    red-on-grey:
      levels: [0, 0.1168, 0.2395, 0.375, 0.5334, 0.7313, 1]
      items: 34
      hue_deg: 0
      lightness: 0.75
      background_rgb: [128, 128, 128]
    red-on-red:
      levels: [0, 0.1168, 0.2395, 0.375, 0.5334, 0.7313, 1]
      items: 34
      hue_deg: 0
      lightness: 0.75
      background_rgb: [255, 0, 0]
    blue-on-grey:
      levels: [0, 0.1168, 0.2395, 0.375, 0.5334, 0.7313, 1]
      items: 34
      hue_deg: 240
      lightness: 0.75
      background_rgb: [128, 128, 128]
    blue-on-red:
      levels: [0, 0.1168, 0.2395, 0.375, 0.5334, 0.7313, 1]
      items: 34
      hue_deg: 240
      lightness: 0.75
      background_rgb: [255, 0, 0]

  brightness:                 # 10; levels: lightness, from the target's 0.5 towards the background
    dark:
      levels: [0, 0.0833, 0.1667, 0.25, 0.3333, 0.4167, 0.5]
      items: 34
      background_rgb: [0, 0, 0]
    light:
      levels: [0, 0.0833, 0.1667, 0.25, 0.3333, 0.4167, 0.5]
      items: 34
      background_rgb: [255, 255, 255]

  size:                       # 11; levels: the target's diameter, among discs of shape_deg
    default:
      levels: [0.75, 1, 1.25, 1.5, 2, 2.5, 3]
      items: 34

  orientation:                # 12; levels: the target's angle to the distractors
    default:
      levels: [0, 9.59, 19.47, 30, 41.81, 56.44, 90]
      items: 34
      distractor_deg: 0

  heterogeneity:              # 13; levels: clockwise from the last of distractors_deg
    homogeneous:
      levels: [0, 33.56, 48.19, 60, 70.53, 80.41, 90]
      distractors_deg: [75]
    tilted-right:
      levels: [0, 33.56, 48.19, 60, 70.53, 80.41, 90]
      distractors_deg: [75, 60]
    flanking:
      levels: [0, 33.56, 48.19, 60, 70.53, 80.41, 90]
      distractors_deg: [75, 120]

  linearity:                  # 14; levels: the target's angle to the pattern
    linear:
      levels: [0, 9.59, 19.47, 30, 41.81, 56.44, 90]
      step_deg: 0
    nonlinear-10:
      levels: [0, 9.59, 19.47, 30, 41.81, 56.44, 90]
      step_deg: 10
    nonlinear-20:
      levels: [0, 9.59, 19.47, 30, 41.81, 56.44, 90]
      step_deg: 20
    nonlinear-90:
      levels: [0, 9.59, 19.47, 30, 41.81, 56.44, 90]
      step_deg: 90

  categorisation:             # 15; levels: clockwise from the last of distractors_deg
    steep:
      levels: [0, 4.26, 8.65, 13.33, 18.58, 25.09, 40]
      distractors_deg: [140, 40]
    steepest:
      levels: [0, 4.26, 8.65, 13.33, 18.58, 25.09, 40]
      distractors_deg: [120, 20]
    steep-right:
      levels: [0, 4.26, 8.65, 13.33, 18.58, 25.09, 40]
      distractors_deg: [110, 10]
