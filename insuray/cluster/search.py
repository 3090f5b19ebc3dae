"""Runs a search on Ray Tune, with its samplers and its early stopping."""

import math
import uuid
from collections.abc import Mapping

from ray import tune
from ray.exceptions import RayActorError
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import BasicVariantGenerator, Searcher

from insuray.cluster.board import Ref
from insuray.cluster.threads import last_line
from insuray.cluster.tune import fit
from insuray.cluster.worker import open_job
from insuray.errors import ClusterError
from insuray.store.files import Folder
from insuray.study.grid import Range
from insuray.study.search import RUNGS, Candidate, Searching


def search(job: Ref, step: Searching, resources: Mapping[str, float], scratch: Folder) -> list[Candidate]:
    settings = step.settings
    asha = ASHAScheduler(max_t=RUNGS, grace_period=2, reduction_factor=2)
    results = fit(
        _probe,
        job,
        dict(resources),
        scratch,
        {key: _domain(axis) for key, axis in step.space().items()},
        metric="score",
        mode="max",
        num_samples=settings.trials,
        max_concurrent_trials=settings.at_once,
        search_alg=_optuna(settings.trials)
        if settings.searcher == "optuna"
        else BasicVariantGenerator(random_state=0),
        scheduler=asha if settings.scheduler == "asha" else None,
    )
    candidates = []
    for result in (results[at] for at in range(len(results))):
        if isinstance(result.error, RayActorError):  # Going on without it would change what is tried next.
            raise ClusterError(f"A worker of the search died: {last_line(result.error)}")
        last = {} if result.error else result.metrics or {}
        rungs, problem = last.get("training_iteration", 0), last_line(result.error) if result.error else None
        candidates.append(Candidate(result.config or {}, rungs, last.get("score", math.nan), problem))
    return candidates


def _probe(point: dict[str, float], jobs: list[Ref]) -> None:
    job = open_job(jobs[0])
    (step,) = job.steps.values()
    assert isinstance(step, Searching)
    for score in step.probe(point, job.bench(f"{step.name}/{uuid.uuid4().hex}")):
        tune.report({"score": score})


def _optuna(trials: int) -> Searcher:
    import optuna
    from ray.tune.search.optuna import OptunaSearch

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return OptunaSearch(
        sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=min(10, max(3, trials // 3)))
    )


def _domain(axis: int | Range) -> object:
    if isinstance(axis, int):
        return tune.choice(list(range(axis)))
    if isinstance(axis.low, int) and isinstance(axis.high, int):
        return (tune.lograndint if axis.log else tune.randint)(axis.low, axis.high + 1)
    return (tune.loguniform if axis.log else tune.uniform)(axis.low, axis.high)
