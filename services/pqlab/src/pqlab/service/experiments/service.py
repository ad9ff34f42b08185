"""Checks a submitted experiment as the runner will."""

import asyncio
from collections.abc import Mapping

from pqlab.experiment.model import Experiment
from pqlab.kinds.registry import kind_of
from pqlab.runner.forecast import forecast, repetition_range
from pqlab.runner.run import check_inputs
from pqlab.service.context import Lab
from pqlab.service.experiments.choices import impossible_choices
from pqlab.service.experiments.comments import with_comments
from pqlab.service.experiments.form import document_of, text_of
from pqlab.service.experiments.places import placed
from pqlab.service.experiments.schemas import CheckRequest, CheckResult, Plan, UnsupportedCell
from pqlab.service.experiments.staging import Stage
from pqlab.service.refusals import Problem, Refused
from pqlab.system.errors import InputError
from pqlab.zones.inputs import Inputs

MAX_QUERIES_PER_RUN = 10_000_000


class BadExperiment(Refused):
    def __init__(self, problems: list[Problem]) -> None:
        lines = []
        for problem in problems:
            place = [problem.file or "experiment", *([str(problem.line)] if problem.line else [])]
            lines.append(f"{':'.join(place)}: {problem.message}")
        super().__init__(422, "\n".join(lines), problems=problems)


def examine(
    lab: Lab, yaml: str, files: Mapping[str, str], repetitions: int = 0, *, limited: bool = True
) -> tuple[Experiment, Plan]:
    """`repetitions` are a cell's, in a run that is extended beyond its text."""
    with lab.store.scratch() as scratch:
        stage, experiment = Stage(lab.store, scratch, yaml, files), None
        try:
            experiment = stage.load()
            # Before the files are checked, which takes time for each query.
            if limited:
                _limit_queries(experiment, Inputs(), repetitions)
            inputs = asyncio.run(check_inputs(experiment, stage.include_root))
            # Only now is a replay's length known.
            if limited:
                _limit_queries(experiment, inputs, repetitions)
        except InputError as error:
            raise BadExperiment(stage.problems(error, experiment)) from error
        plan = plan_of(lab, experiment, inputs, stage.in_users_words(inputs.warnings))
        plan.files = stage.used(experiment, inputs)
        return experiment, plan


def _limit_queries(experiment: Experiment, inputs: Inputs, repetitions: int) -> None:
    kind, most = kind_of(experiment.kind), max(repetitions, *repetition_range(experiment))
    total = most * sum(kind.queries(cell.settings, inputs) for cell in experiment.cells)
    if total > MAX_QUERIES_PER_RUN:
        cause = f"its trials ask {total:,} queries in all; the limit is {MAX_QUERIES_PER_RUN:,}"
        raise InputError(f"workload.queries: {cause}")


def plan_of(lab: Lab, experiment: Experiment, inputs: Inputs, warnings: list[str]) -> Plan:
    fewest, most = repetition_range(experiment)
    found = forecast(experiment, inputs, fewest, lab.machine.jobs, lab.backend)
    note = kind_of(experiment.kind).estimate_note
    if most > fewest:
        note += f" It is for {fewest} repetitions; precision may take up to {most}."
    return Plan(
        name=experiment.name,
        cells=len(experiment.cells),
        trials=found.trials,
        queries=found.queries,
        estimated_seconds=round(found.seconds),
        estimate_note=note,
        unsupported=[
            UnsupportedCell(labels=dict(cell.labels), reason=why) for cell, why in found.unsupported
        ],
        warnings=warnings,
    )


def check(lab: Lab, request: CheckRequest) -> CheckResult:
    text = (
        with_comments(text_of(request.document), request.comments_from)
        if request.document
        else request.yaml or ""
    )
    text = text.encode(errors="replace").decode()
    try:
        experiment, plan = examine(lab, text, request.files)
        problems, impossible = [], impossible_choices(experiment, lab.backend)
    except Refused as refused:
        plan, problems, impossible = None, [placed(problem, text) for problem in refused.problems], {}
    document = document_of(text)
    return CheckResult(problems=problems, plan=plan, yaml=text, document=document, impossible=impossible)
