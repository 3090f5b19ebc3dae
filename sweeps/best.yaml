# The best classifier that insuray can make of your images, with renders only where they help.
#     insuray run best --data FOLDER && insuray export runs/best
# It takes 8 minutes on two cores, for 1,000 training images.
name: best
data: {size: 112}
seeds: 5
classifier:
  model: [frozen, conv4]
  augment: standard
  steps: 800
  batch_size: 16
  lr: 3e-3
  # Of conv4 alone.
  widths: [8, 16, 32, 64]
  head: max
  dropout: 0
mix: {mode: add, count: 150, weight: 50%}
sources:
  render: {kind: render, framing: auto, optional: true}
quality: false

presets:
  smoke:
    data: {size: 32}
    seeds: 2
    classifier: {model: conv4, steps: 4}
    mix: {count: 8}
