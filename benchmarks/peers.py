"""Trains the peers' own GANs, unchanged, from checkouts in a folder that the user names.

The folder holds pytorch-CycleGAN-and-pix2pix, contrastive-unpaired-translation and pytorch's examples. Each
function trains for so many seconds, and returns the time of each step and the trained generator.
"""

import contextlib
import io
import itertools
import runpy
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import torch

from insuray.data.decoding import encode_png
from insuray.training.device import Device, to_signed

CYCLEGAN = "pytorch-CycleGAN-and-pix2pix", "--model cycle_gan"
# What `--CUT_mode FastCUT` sets. Python 3.14 refuses that option as the peer declares it.
FASTCUT = "contrastive-unpaired-translation", "--nce_idt False --lambda_NCE 10 --flip_equivariance True"
FEWEST_STEPS = 6


class Clock(list):
    """The moments at which steps ended."""

    def tick(self, *_):
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self.append(time.perf_counter())

    def over(self, seconds):
        return len(self) > FEWEST_STEPS and self[-1] - self[0] > seconds


@contextlib.contextmanager
def started(folder, arguments):
    """As its own script would be. Two of the peers name their packages alike."""
    before = set(sys.modules)
    with (
        mock.patch.object(sys, "argv", ["train.py", *map(str, arguments)]),
        mock.patch.object(sys, "path", [str(folder), *sys.path]),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        yield
    for name in set(sys.modules) - before:
        if name.partition(".")[0] in ("models", "options", "data", "util"):
            del sys.modules[name]


def translator(peers, peer, sides, seconds, width, seed=0):
    """Its images are handed to it decoded, which spares it its loader."""
    (name, words), where, clock = peer, Device.find().where, Clock()
    torch.manual_seed(seed)
    with tempfile.TemporaryDirectory() as out:
        words += f" --dataroot {out} --checkpoints_dir {out} --ngf {width} --ndf {width}"
        with started(Path(peers, name), [*words.split(), "--gpu_ids", 0 if where.type == "cuda" else -1]):
            from models import create_model
            from options.train_options import TrainOptions

            model, rng = create_model(options := TrainOptions().parse()), np.random.default_rng(seed)
            images = [to_signed(torch.tensor(side)).contiguous() for side in sides]
            for step in itertools.count():
                first, second = (own[rng.integers(len(own))][None] for own in images)
                batch = {"A": first, "B": second, "A_paths": "", "B_paths": ""}
                if not step:
                    if peer == FASTCUT:
                        model.data_dependent_initialize(batch)
                    model.setup(options)
                model.set_input(batch)
                model.optimize_parameters()
                clock.tick()
                if clock.over(seconds):
                    return np.diff(clock), model.netG if peer == FASTCUT else model.netG_A


def dcgan(peers, pixels, seconds, batch_size, seed=0):
    """It is one script, which prints a line after each step. Its loader has a process of its own."""
    clock, found = Clock(), []

    def hear(line, *_):
        if "Loss_D" in str(line):
            clock.tick()
            if clock.over(seconds):
                found.append(sys._getframe(1).f_globals["netG"])
                raise InterruptedError

    with tempfile.TemporaryDirectory() as out:
        Path(out, "data/all").mkdir(parents=True)
        for number, image in enumerate(pixels):
            Path(out, f"data/all/{number}.png").write_bytes(encode_png(image))
        words = f"--dataset folder --dataroot {out}/data --outf {out} --niter 1000000 --accel"
        arguments = [*words.split(), "--batchSize", batch_size, "--manualSeed", seed]
        with started(peers, arguments), contextlib.suppress(InterruptedError):
            runpy.run_path(str(Path(peers, "examples/dcgan/main.py")), {"print": hear})
    return np.diff(clock), found[0]
