"""Reads the catalogue from `pqdns`, and the presets from their folder."""

import logging
from pathlib import Path

from pqlab.experiment.algorithms import catalogue_of
from pqlab.experiment.describe import describe_settings
from pqlab.experiment.load import MAX_CELLS, MAX_FILE_BYTES
from pqlab.experiment.precision import MAX_TRIALS
from pqlab.experiment.presets import preset_files
from pqlab.experiment.settings import MAX_QUERIES
from pqlab.experiment.vocabulary import DEFAULT_KIND
from pqlab.kinds.registry import KINDS, kind_of, load_experiment
from pqlab.programs.registry import programs
from pqlab.service.catalogue.schemas import (
    CatalogueView,
    KindInfo,
    Limits,
    MetricInfo,
    OwnProgram,
    Preset,
    Server,
)
from pqlab.service.context import Lab
from pqlab.service.experiments.service import MAX_QUERIES_PER_RUN, plan_of
from pqlab.service.policy import LOCAL_USER
from pqlab.store.uploads import keep_copy
from pqlab.system.errors import InputError
from pqlab.testbed.checks import remedy_on
from pqlab.zones.inputs import Inputs

_log = logging.getLogger("pqlab.service")


def _kind_info(id_: str) -> KindInfo:
    kind = kind_of(id_)
    return KindInfo(
        **{
            key: getattr(kind, key)
            for key in ("id", "label", "summary", "sampled", "has_handout", "key_metrics")
        },
        settings=list(describe_settings(kind).values()),
        metrics=[MetricInfo.model_validate(metric, from_attributes=True) for metric in kind.metrics.values()],
    )


def catalogue(lab: Lab) -> CatalogueView:
    remedies = {id_: remedy_on(lab.backend.name, each) for id_, each in programs().servers.items()}
    kinds = {id_: _kind_info(id_) for id_ in KINDS}
    return CatalogueView(
        **dict(catalogue_of()),
        programs=[
            OwnProgram(id=each.id, role=each.role) for each in programs() if not each.origin.is_shipped
        ],
        backend=lab.backend.name,
        servers=[
            Server(id=id_, unavailable=remedy and f"not installed; {remedy}")
            for id_, remedy in remedies.items()
        ],
        kinds=list(kinds.values()),
        settings=kinds[DEFAULT_KIND].settings,
        metrics=kinds[DEFAULT_KIND].metrics,
        limits=Limits(
            upload_bytes=lab.options.max_upload_bytes,
            experiment_bytes=MAX_FILE_BYTES,
            cells=MAX_CELLS,
            trials=MAX_TRIALS,
            queries_per_trial=MAX_QUERIES,
            queries_per_run=MAX_QUERIES_PER_RUN,
        ),
    )


def presets(lab: Lab) -> list[Preset]:
    found = []
    for path in preset_files(lab.options.presets).values():
        try:
            found.append(_preset(lab, path))
        except InputError as error:
            _log.warning("a preset is left out", extra={"fields": {"cause": str(error)}})
    return found


def _preset(lab: Lab, path: Path) -> Preset:
    experiment = load_experiment(path)
    plan = plan_of(lab, experiment, Inputs(), [])
    return Preset(
        id=path.stem,
        name=experiment.name,
        kind=experiment.kind,
        description=experiment.description,
        yaml=experiment.text,
        matrix={
            key: list({cell.labels[key]: 0 for cell in experiment.cells}) for key in experiment.matrix_keys
        },
        trials=plan.trials,
        estimated_seconds=plan.estimated_seconds,
        files={
            name: keep_copy(lab.store, file, name, LOCAL_USER.name) for name, file in experiment.files.items()
        },
    )
