"""Runs trials on Ray Tune: classifiers as they become ready, and the candidates for a generator."""

import uuid
from collections.abc import Callable
from typing import Any

from ray import tune
from ray.tune.search import Searcher

from insuray.cluster.board import Ref
from insuray.cluster.launch import Launch, Order
from insuray.cluster.worker import open_job, work
from insuray.store.files import Folder

_MOST_TRIALS = 1000
"""Of one wave. Tune holds on to every trial, and slows as they add up."""


class _Feeder(Searcher):
    """Hands Tune what is ready. It ends with its last trial, since idle actors would keep their cores."""

    def __init__(self, launch: Callable[[], Launch | None]) -> None:
        super().__init__()
        self.launch, self.count = launch, 0
        self.running: dict[str, Launch] = {}

    def suggest(self, trial_id: str) -> Any:
        if self.count >= _MOST_TRIALS or not (launch := self.launch()):
            return None if self.running and self.count < _MOST_TRIALS else Searcher.FINISHED
        self.running[trial_id], self.count = launch, self.count + 1
        return {"order": launch.order()}

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        self.running.pop(trial_id).ended.set_result(
            "its worker died" if error else (result or {}).get("problem")
        )

    def save(self, checkpoint_path: str) -> None:
        """The store is the record."""

    def __reduce__(self) -> tuple[object, ...]:
        return Searcher, ()


def run_wave(
    job: Ref, launch: Callable[[], Launch | None], slots: int, auditions: bool, scratch: Folder
) -> None:
    """Run trials for as long as `launch` gives any."""
    feeder = _Feeder(launch)
    try:
        if auditions:  # Each starts a Train run. It holds no core itself, or it could starve its own workers.
            resources = {"CPU": 0, "memory": 1e6}
            fit(
                _audition,
                job,
                resources,
                scratch,
                search_alg=feeder,
                num_samples=-1,
                max_concurrent_trials=slots,
            )
        else:  # An actor is kept only for a trial that is already waiting.
            fit(
                _trial,
                job,
                _resources,
                scratch,
                search_alg=feeder,
                num_samples=-1,
                max_concurrent_trials=2 * slots,
            )
    finally:
        for left in feeder.running.values():
            left.ended.set_result("Ray Tune stopped")


def fit(
    trainable: Callable[..., None],
    job: Ref,
    resources: Any,
    scratch: Folder,
    space: dict[str, Any] | None = None,
    **options: Any,
) -> tune.ResultGrid:
    return tune.Tuner(
        # In a list, the reference reaches the worker unresolved, and so can be its cache's key.
        tune.with_resources(tune.with_parameters(trainable, jobs=[job]), resources),
        param_space=space,
        tune_config=tune.TuneConfig(
            reuse_actors=True, trial_dirname_creator=lambda trial: trial.trial_id, **options
        ),
        run_config=tune.RunConfig(
            name=f"tune-{uuid.uuid4().hex}",
            storage_path=scratch.root,
            storage_filesystem=scratch.filesystem,
            verbose=0,
        ),
    ).fit()


def _resources(config: dict[str, Order]) -> tune.PlacementGroupFactory:
    return tune.PlacementGroupFactory([config["order"]["resources"]])


def _trial(config: dict[str, Order], jobs: list[Ref]) -> None:
    for name in config["order"]["names"]:
        work(jobs[0], name, config["order"]["resources"].get("GPU", 0))


def _audition(config: dict[str, Order], jobs: list[Ref]) -> None:
    from insuray.cluster import train

    tune.report({"problem": train.fit(jobs[0], config["order"], open_job(jobs[0]).scratch)})
