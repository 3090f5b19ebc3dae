"""What a study has still to do, and about what that takes."""

import math
import os
from dataclasses import dataclass

import torch

from insuray.study.plan import Study
from insuray.study.search import recall, winner
from insuray.study.steps import stages
from insuray.study.tuning import Tuning
from insuray.training.device import has_fast_bfloat16

_START_SECONDS = {"driver": 0, "train": 15, "task": 3, "tune": 12}


@dataclass
class Work:
    title: str
    run: int = 0
    reuse: int = 0
    seconds: float = 0
    bytes: float = 0


def estimate_work(study: Study) -> dict[str, Work]:
    """By kind of step, for this processor. Until a winner is known, any candidate stands for it."""
    tuning = Tuning(study.arms, study.planner)
    arms, wanted = tuning.settled(), tuning.wanted()
    if searching := study.searching():
        best = winner(recall(study.store.load(searching.name))) if study.store.has(searching.name) else None
        arms, wanted = [searching.arm(best.point)] if best else arms[-1:], [searching]
    wanted += study.plan(arms).wanted()
    missing = {step.name for group in stages(wanted, study.store) for step in group}
    cores, slowness = os.cpu_count() or 1, 1 if has_fast_bfloat16(torch.device("cpu")) else 2.5
    work: dict[str, Work] = {}
    for group in stages(wanted):
        entry = work.setdefault(group[0].kind, Work(group[-1].title))
        steps = [step for step in group if step.name in missing]
        entry.run, entry.reuse = entry.run + len(steps), entry.reuse + len(group) - len(steps)
        if steps:
            seconds, sizes = zip(*(step.cost() for step in steps), strict=True)
            rounds = math.ceil(sum(step.workers() for step in steps) / cores)
            entry.seconds += _START_SECONDS[steps[0].lane] + slowness * sum(seconds) / len(steps) * rounds
            entry.bytes += sum(sizes)
    return work
