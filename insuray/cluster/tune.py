"""Runs trials on Ray Tune: the classifiers of a grid or a search, and the candidates for a generator."""

import math
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import BasicVariantGenerator, Searcher

from insuray.cluster.board import last_line
from insuray.cluster.placement import Placement
from insuray.cluster.worker import Ref, open_job, work
from insuray.store.files import Folder
from insuray.study.grid import Range
from insuray.study.search import RUNGS, Candidate, Searching
from insuray.study.steps import Step


def train_all(job: Ref, steps: Sequence[Step], placement: Placement, scratch: Folder) -> dict[str, str]:
    # The longest go first, so that no core is left with one at the end.
    names = [step.name for step in sorted(steps, key=lambda step: -step.cost()[0])]
    return _run_each(_trial, job, names, placement.per_worker(steps[0]), scratch)


def audition_all(job: Ref, steps: Sequence[Step], placement: Placement, scratch: Folder) -> dict[str, str]:
    """Each trial starts a Train run. It holds no core itself, or it could starve its own workers."""
    names = [step.name for step in sorted(steps, key=lambda step: -step.cost()[0])]

    def audition(config: dict[str, str], jobs: list[Ref]) -> None:
        from insuray.cluster.train import fit_in_one_run

        name = config["trial"]
        problems = fit_in_one_run(jobs[0], [open_job(jobs[0]).steps[name]], placement, scratch)
        tune.report({"problem": problems.get(name)})

    at_once = min(map(placement.at_once, steps))
    return _run_each(audition, job, names, {"CPU": 0, "memory": 1e6}, scratch, max_concurrent_trials=at_once)


def _run_each(
    trainable: Callable[..., None],
    job: Ref,
    names: list[str],
    resources: Mapping[str, float],
    scratch: Folder,
    **options: Any,
) -> dict[str, str]:
    results = _fit(trainable, job, {"trial": tune.grid_search(names)}, resources, scratch, **options)
    return {
        result.config["trial"]: problem
        for result in results
        if result.config and (problem := _problem(result))
    }


def search(job: Ref, step: Searching, placement: Placement, scratch: Folder) -> list[Candidate]:
    settings = step.settings
    asha = (
        ASHAScheduler(max_t=RUNGS, grace_period=2, reduction_factor=2)
        if settings.scheduler == "asha"
        else None
    )
    results = _fit(
        _probe,
        job,
        {key: _domain(axis) for key, axis in step.space().items()},
        placement.per_worker(step),
        scratch,
        metric="score",
        mode="max",
        num_samples=settings.trials,
        max_concurrent_trials=settings.at_once,
        search_alg=_optuna(settings.trials)
        if settings.searcher == "optuna"
        else BasicVariantGenerator(random_state=0),
        scheduler=asha,
    )
    candidates = []
    for result in results:
        last = {} if _problem(result) else result.metrics or {}
        candidates.append(
            Candidate(
                result.config or {},
                last.get("training_iteration", 0),
                last.get("score", math.nan),
                _problem(result),
            )
        )
    return candidates


def _fit(
    trainable: Callable[..., None],
    job: Ref,
    space: dict[str, Any],
    resources: Mapping[str, float],
    scratch: Folder,
    **options: Any,
) -> list[tune.Result]:
    tuner = tune.Tuner(
        # In a list, the reference reaches the worker unresolved, and so can be its cache's key.
        tune.with_resources(tune.with_parameters(trainable, jobs=[job]), dict(resources)),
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
    )
    results = tuner.fit()
    return [results[at] for at in range(len(results))]


def _trial(config: dict[str, str], jobs: list[Ref]) -> None:
    tune.report({"problem": work(jobs[0], config["trial"])})


def _probe(point: dict[str, float], jobs: list[Ref]) -> None:
    job = open_job(jobs[0])
    (step,) = job.steps.values()
    assert isinstance(step, Searching)
    for score in step.probe(point, job.bench(f"{step.name}/{uuid.uuid4().hex}")):
        tune.report({"score": score})


def _problem(result: tune.Result) -> str | None:
    return last_line(result.error) if result.error else (result.metrics or {}).get("problem")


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
