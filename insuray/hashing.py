"""Names and random streams that depend on their inputs and on nothing else."""

import hashlib
import json

import numpy as np


def digest(*parts: object) -> str:
    """Hash JSON values to 80 bits, in hex."""
    return digest_bytes(json.dumps(parts, sort_keys=True).encode())


def digest_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def derive_seed(seed: int, *purpose: object) -> int:
    """Give each use of a seed a stream of its own, so that one use cannot shift another."""
    return int(digest(seed, *purpose)[:15], 16)


def random_stream(seed: int, *purpose: object) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, *purpose))
