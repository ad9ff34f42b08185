"""Writes the experiment that assesses an uploaded zone."""

import asyncio

from pqlab.kinds.assessment import shortlist
from pqlab.service.assessments.schemas import AssessmentExperiment, AssessmentRequest
from pqlab.service.context import Lab
from pqlab.service.experiments.service import BadExperiment
from pqlab.service.experiments.staging import Stage
from pqlab.system.errors import InputError
from pqlab.zones.inputs import Inputs


def write(lab: Lab, request: AssessmentRequest) -> AssessmentExperiment:
    settings = {"server": shortlist.usual_server(lab.backend), **request.settings}
    with lab.store.scratch() as scratch:
        stage, bare = Stage(lab.store, scratch, shortlist.settings_text(settings), request.files), None
        try:
            bare, inputs = stage.load(), Inputs(stage.include_root)
            writing = shortlist.experiment_text(bare, settings, request.algorithms, request.denials, inputs)
            return AssessmentExperiment(yaml=asyncio.run(writing))
        except InputError as error:
            raise BadExperiment(stage.problems(error, bare)) from error
