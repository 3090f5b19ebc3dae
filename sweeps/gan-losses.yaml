# Yang Yanli and Jiao: of four losses, each tuned, DCGAN's gives the best images of faulty insulators.
#     insuray run gan-losses --data FOLDER
# It takes up to 30 minutes on two cores, for 200 training images.
name: gan-losses
data: {size: 32, negative: intact, group: '^(\d{3})_|.+', groups: glass-groups.csv, val: 30%, test: 15%}
seeds: 3
classifier: {model: conv4, steps: 200}
mix: {ratio: 1}
sources:
  gan:
    kind: dcgan
    loss: [dcgan, lsgan, wgan, wgan-gp]
    steps: 250
    width: 16
    tune: {lr: [3e-4, 1e-3], updates: ['2:1', '1:2']}

claims:
  - {says: DCGAN has a higher Inception Score than LSGAN, metric: inception_score, arms: &dcgan {sources.gan.loss: dcgan}, than: &lsgan {sources.gan.loss: lsgan}}
  - {says: DCGAN has a higher Inception Score than WGAN, metric: inception_score, arms: *dcgan, than: &wgan {sources.gan.loss: wgan}}
  - {says: DCGAN has a higher Inception Score than WGAN-GP, metric: inception_score, arms: *dcgan, than: &gp {sources.gan.loss: wgan-gp}}
  - {says: LSGAN's images have less variety than DCGAN's, metric: coverage, arms: *lsgan, expect: below, than: *dcgan}
  - {says: WGAN's images are the least like real ones, metric: kid, arms: *wgan, than: {sources.gan.loss: [dcgan, lsgan, wgan-gp]}}
  - {says: WGAN-GP's images have less variety than DCGAN's, metric: coverage, arms: *gp, expect: below, than: *dcgan}

presets:
  paper:
    protocol: paper
    data: {size: 128}
    sources:
      gan: {steps: 10000, batch_size: 64, width: 32, kernel: 5, decay: 0, checkpoints: 10, checkpoint: last, conditional: false,
            smooth: false, mirror: false, average: 0, warmup: 0, augment: false, features: false,
            tune: {lr: [5e-5, 1e-4, 4e-4], updates: ['5:1', '1:1', '1:5']}}
  smoke:
    seeds: 2
    classifier: {steps: 4}
    sources: {gan: {steps: 4, features: false, tune: {lr: [1e-3], updates: ['2:1']}}}
    quality: false
