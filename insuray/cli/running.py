"""Opens a study as the command line describes it, and runs it."""

import signal
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from insuray.study.document import read_sweep, study_folder

if TYPE_CHECKING:
    from insuray.results.write import Summary
    from insuray.study.plan import Study


def open_study(
    sweep: str,
    data: str | None,
    out: str | None,
    preset: str | None,
    assignments: Sequence[str],
    read_only: bool,
) -> Study:
    document = read_sweep(sweep, data, preset, assignments)  # Its mistakes are told before torch is imported.
    from insuray.store.files import Folder
    from insuray.store.steps import Store
    from insuray.study.plan import Study

    return Study(document, Store(Folder.at(study_folder(document, out)), read_only))


def run_study(study: Study, address: str | None) -> tuple[Summary, str]:
    """Also returns where the report is."""
    from insuray.cli.progress import Bars
    from insuray.cluster.runner import RayRunner
    from insuray.report.files import write_report
    from insuray.results.write import write_results
    from insuray.store.lease import leased
    from insuray.study.run import Run

    with leased(study.store.folder):
        # Only now that the folder has answered: a wrong address or key is not worth waiting for.
        store = study.store = replace(study.store, patience=study.sweep.resources.patience / 2)
        with RayRunner(address, store, study.sweep.resources) as runner, Bars() as bars:
            running = Run(study, runner, bars.watch, write_results)
            plan = running.complete()
        summary = store.patiently(lambda: write_results(running, plan))
    return summary, store.patiently(lambda: write_report(store.folder))


def stop_on_sigterm() -> None:
    """As on Ctrl-C. `ray job stop` sends it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
