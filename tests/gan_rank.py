"""Trains one rank of a small GAN, and saves its weights: gan_rank.py FOLDER RANK WORKERS KIND."""

import os
import sys

import numpy as np
from support import picture
from torch import distributed

from insuray.data.images import Images
from insuray.sources import SOURCES
from insuray.sources.source import Inputs
from insuray.store.steps import section
from insuray.training.device import make_repeatable

folder, rank, workers, kind = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
os.environ |= {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
make_repeatable()
if workers > 1:
    distributed.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=workers)
real = Images(
    np.stack([picture("a", number) for number in range(32)]), np.full(32, "a"), np.arange(32).astype(str)
)
source = SOURCES[kind](kind=kind, steps=5, width=4, workers=workers, precision="float32", checkpoint="last")
weights = section(source.fit(Inputs(real, real[:0], ("a",), 0), lambda share: None), "weights")
np.save(f"{folder}/{rank} of {workers}.npy", np.concatenate([array.ravel() for array in weights.values()]))
