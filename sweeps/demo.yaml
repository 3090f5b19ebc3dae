# The whole path, GAN included, on images that insuray draws itself. It needs no data and no network.
#     insuray run demo
# It takes about a minute on two cores.
name: demo
data: {rendered: 160, size: 32, positive: insulator, val: 20%, test: 40%}
seeds: 3
classifier: {model: conv4, widths: [16, 32, 32, 64], head: max, lr: 5e-3, steps: 150}
mix: {real: 60%, ratio: [0.2, 0.4, 0.6, 0.8, 1.0]}
sources:
  hue: {kind: cyclegan, steps: 120}
  render: {kind: render}
quality: false # It would download weights.

presets:
  smoke:
    data: {rendered: 30}
    seeds: 2
    classifier: {steps: 4}
    sources: {hue: {steps: 4}}
