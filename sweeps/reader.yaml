# Rebuilds the model of `insuray read` from drawn glyphs alone. docs/thermal.md lists the fonts that it had.
#     insuray run reader && insuray export runs/reader --out reader --no-images
# It takes 11 minutes on two cores.
name: reader
data: {rendered: 40, draws: windows, size: 32, val: 10%, test: 10%}
seeds: 1
classifier: {model: sliding, steps: 24000, batch_size: 64, lr: 4e-3}
mix: {ratio: 100}
sources:
  drawn: {kind: fonts}
controls: false
quality: false
keep_weights: true

presets:
  smoke:
    data: {rendered: 4}
    classifier: {steps: 4}
    mix: {ratio: 1}
