"""Runs made-up steps on a local Ray of two cores, and prints what became of each: on_ray.py FOLDER."""

import json
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from insuray.cluster.runner import RayRunner
from insuray.store.files import Folder
from insuray.store.steps import Store
from insuray.study.agenda import Agenda
from insuray.study.steps import Step
from insuray.study.sweep import Resources


@dataclass(frozen=True, eq=False)
class MadeUp(Step):
    kind, title = "trial", "Trying"
    does: str
    lane: str
    after: Step | None = None

    def identity(self):
        return self.does

    def needs(self):
        return [self.after]

    def footprint(self):
        return self.does

    def run(self, bench):
        import ray

        if self.does == "waits for the other's trial":
            while not bench.store.has(MadeUp("follows", "tune").name):
                time.sleep(0.2)
        if self.does == "needs two cores" and ray.get_runtime_context().get_assigned_resources()["CPU"] < 2:
            raise MemoryError
        if self.does == "never has enough":
            raise MemoryError
        if self.does == "dies":
            os._exit(1)
        return {"done": np.array(True)}


store, failures = Store(Folder.at(Path(sys.argv[1]))), {}
quick, dying = MadeUp("is quick", "train"), MadeUp("dies", "task")
first = [quick, MadeUp("waits for the other's trial", "train"), MadeUp("follows", "tune", quick)]
second = [
    MadeUp("needs two cores", "task"),
    MadeUp("never has enough", "task"),
    dying,
    MadeUp("is left", "tune", dying),
]
with RayRunner(None, store, Resources(patience=120)) as runner:
    for steps in (first, second):
        runner.run(Agenda(steps, failures, lambda name, share: None), {})
print(json.dumps({step.does: failures.get(step.name, store.has(step.name)) for step in first + second}))
