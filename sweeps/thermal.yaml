# Wang Kaixuan et al.: a CGAN guided by correlation draws better glyphs than a plain one, and trains a better reader.
# They tested on generated glyphs, which `--set protocol=paper` repeats. As written, it tests on real ones.
#     insuray run thermal --data FOLDER        (pictures, and a CSV of their values)
# It takes 4 minutes on two cores, for 180 pictures.
name: thermal
data:
  size: 16
  tests: {camera: {match: '^flir'}}
seeds: 3
classifier: {model: conv4, steps: 150, widths: [16, 32, 64, 128], lr: 3e-3}
mix: {mode: fill, count: [100, 200]}
sources:
  copies: {kind: classical}
  plain: {kind: cgan, guide: none}
  guided: {kind: cgan, guide: product, filter: delta, keep: 25%}
  fonts: {kind: fonts}
quality: {measure: false, by_label: true}
self_test: {train: 70%, folds: 10}

claims:
  - {says: δ of each label with itself is above 0.90, metric: lowest_delta, arms: &guided {source: guided, sources.guided.filter: delta}, than: 0.9}
  - {says: Guided training comes to balance sooner, metric: balance_step, arms: *guided, expect: below, than: &plain {source: plain}}
  - {says: Its losses swing less, metric: swing, arms: *guided, expect: below, than: *plain}
  - {says: Its glyphs have a higher PSNR than plain CGAN's, metric: psnr, arms: *guided, than: *plain}
  - {says: Its glyphs have a higher SSIM than plain CGAN's, metric: ssim, arms: *guided, than: *plain}
  - {says: Its glyphs have a higher SSIM than turned and flipped copies, metric: ssim, arms: *guided, than: &copies {source: copies}}
  - {says: Its 5 has a PSNR 11.1% above plain CGAN's, metric: psnr, label: 5, arms: *guided, than: *plain, times: 1.111}
  - {says: Its 5 has an SSIM 20.5% above plain CGAN's, metric: ssim, label: 5, arms: *guided, than: *plain, times: 1.205}
  - {says: It trains a better classifier than plain CGAN, arms: *guided, than: *plain, protocol: default}
  - {says: It trains a better classifier than the copies, arms: *guided, than: *copies, protocol: default}
  - {says: Accuracy rises with the count, arms: {mix.count: 200}, than: {mix.count: 100}, protocol: default}
  - {says: On generated glyphs it beats plain CGAN, arms: *guided, than: *plain, test_set: generated_folds, protocol: paper}
  - {says: On generated glyphs it beats the copies, arms: *guided, than: *copies, test_set: generated_folds, protocol: paper}
  - {says: There accuracy rises with the count, arms: {mix.count: 200}, than: {mix.count: 100}, test_set: generated_folds, protocol: paper}
  - says: It reaches 99.4% at 200 images of each label
    arms: {<<: *guided, mix.count: 200}
    expect: not_below
    than: 0.994
    test_set: generated
    protocol: paper

presets:
  paper:
    protocol: paper
    data: {size: 32}
    classifier: {steps: 1000}
    sources:
      plain: &published {steps: 5400, lr: 2e-4, average: 0, checkpoint: last}
      guided: *published
      fonts: null
  smoke:
    seeds: 1
    classifier: {steps: 4}
    mix: {count: 100}
    sources: {plain: {steps: 4}, guided: {steps: 4}}
    self_test: {folds: 2}
