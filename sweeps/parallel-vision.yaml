# Zhai et al.: train on real and rendered images, see which poses fail, render more of those, and train again.
# Each ratio above 1 adds rounds of feedback. Its control has as many renders, drawn uniformly.
#     insuray run parallel-vision --data FOLDER
# It takes 6 minutes on two cores, for 1,000 training images.
name: parallel-vision
data: {size: 64}
seeds: 5
classifier: {model: [conv2_before, conv2], steps: 400}
mix: {mode: expand, real: 25%, ratio: [0.25, 0.5, 1, 2, 4]}
sources:
  render: {kind: render, feedback: [false, true]}
sensitivity: {scenes: 64}
quality: false

claims:
  - {says: Adding renders raises accuracy, arms: {sources.render.feedback: false}}
  - {says: Position matters more than scale, metric: position_effect, than_metric: scale_effect, arms: &mix {ratio: 0.5}}
  - {says: Scale matters more than angle, metric: scale_effect, than_metric: angle_effect, arms: *mix}
  - {says: The centre is the best position, metric: centre, than_metric: position_mean, arms: *mix}
  - says: After the change, layer 1 covers more of the insulator
    metric: cover_1
    arms: {classifier.model: conv2}
    than: {classifier.model: conv2_before}
  - says: After the change, layer 2 answers less to background
    metric: focus_2
    arms: {classifier.model: conv2}
    than: {classifier.model: conv2_before}
  - {says: Feedback raises accuracy, than: uniform, arms: &aimed {sources.render.feedback: true, ratio: {low: 2}}}
  - {says: Feedback raises the position curve, metric: position_mean, than: uniform, arms: *aimed}
  - {says: Feedback raises the scale curve, metric: scale_mean, than: uniform, arms: *aimed}
  - {says: Feedback raises the angle curve, metric: angle_mean, than: uniform, arms: *aimed}
  - {says: Feedback flattens the position curve, metric: position_effect, expect: below, than: uniform, arms: *aimed}

presets:
  paper:
    protocol: paper
    data: {size: 200}
    classifier: {steps: 7500}
    mix: {real: 8000, ratio: [0.5, 2]}
  smoke:
    data: {size: 32}
    seeds: 2
    classifier: {steps: 4}
    sensitivity: {scenes: 2}
