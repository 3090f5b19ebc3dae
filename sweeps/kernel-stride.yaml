# Zhai et al.: a shorter first stride and a smaller second kernel make conv2 see insulators better.
#     insuray run kernel-stride --data FOLDER
# It takes 8 minutes on two cores, for 1,000 training images.
name: kernel-stride
data: {size: 64}
seeds: 3
classifier: {model: conv2, steps: 150, kernel1: [3, 5], stride1: [2, 4], kernel2: [3, 5], stride2: [1, 2]}
mix: {mode: expand, real: 50%, ratio: [0.1, 0.25, 0.5, 0.75, 1.0]}
sources:
  render: {kind: render}
quality: false

claims:
  - says: The network after is more accurate than the one before
    arms: {classifier.kernel1: 5, classifier.stride1: 2, classifier.kernel2: 3, classifier.stride2: 2}
    than: {classifier.kernel1: 5, classifier.stride1: 4, classifier.kernel2: 5, classifier.stride2: 2}
  - {says: A first stride of 2 beats 4, arms: {classifier.stride1: 2}, than: {classifier.stride1: 4}}
  - {says: A second kernel of 3 beats 5, arms: {classifier.kernel2: 3}, than: {classifier.kernel2: 5}}

presets:
  paper:
    protocol: paper
    data: {size: 200}
    classifier: {steps: 7500}
    mix: {real: 8000, ratio: 0.5}
  smoke:
    data: {size: 32}
    seeds: 1
    classifier: {steps: 4, kernel1: 5, stride2: 2}
