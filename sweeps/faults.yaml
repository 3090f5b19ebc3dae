# Yang Yanli and Jiao generate faulty insulators because real ones are rare. Does any source help to find them?
#     insuray run faults --data FOLDER
# It takes 11 minutes on two cores, for 270 patches.
name: faults
data: {size: 32, negative: intact, group: '^(\d{3})_|.+', groups: glass-groups.csv, folds: 3}
seeds: 3
classifier: {model: conv4, steps: 200, augment: [none, standard]}
mix: {ratio: 1}
verdicts: {metric: balanced_accuracy}
sources:
  gan: {kind: dcgan, steps: 300, width: 16, background: [true, false]}
  paste: {kind: paste}
  pasted-gan: {kind: paste, objects: {kind: dcgan, steps: 300, width: 16, background: false}}
  render: {kind: render, scale: 0.75 to 1, angle: -5 to 5, position: 0 to 0.1, tilt: -25 to 25, double: 0}
  hue: {kind: cyclegan, steps: 200}
  copies: {kind: classical, transform: both}
quality: false

claims:
  - {says: Generated faults help, metric: balanced_accuracy, arms: {source: gan}}
  - {says: They help more without background, metric: balanced_accuracy, arms: {sources.gan.background: false}, than: {sources.gan.background: true}}
  - {says: Pasting on real backgrounds helps, metric: balanced_accuracy, arms: {source: [paste, pasted-gan]}}

presets:
  paper:
    protocol: paper
    data: {size: 128}
    classifier: {steps: 1000}
    sources:
      gan: {steps: 10000, batch_size: 64, lr: 4e-4, updates: '5:1', width: 32, kernel: 5, decay: 0, checkpoints: 10, checkpoint: last,
            conditional: false, smooth: false, mirror: false, average: 0, warmup: 0, augment: false, features: false}
      paste: null
      pasted-gan: null
      render: null
      hue: null
      copies: null
  smoke:
    data: {folds: 2}
    seeds: 1
    classifier: {steps: 4, augment: none}
    sources:
      gan: {steps: 4, features: false}
      pasted-gan: {objects: {steps: 4, features: false}}
      hue: {steps: 4}
