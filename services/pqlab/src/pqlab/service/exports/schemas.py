from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator, Field

from pqlab.analysis.formats import TableFormat
from pqlab.analysis.metrics import percent_of
from pqlab.kinds.registry import KINDS, kind_of
from pqlab.parsing.sections import choices
from pqlab.service.compare.schemas import Selection


class RunTable(StrEnum):
    CELLS = "cells"
    TRIALS = "trials"


class SamplesFormat(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"


def _known_metric(id_: str) -> str:
    known = {metric: None for kind in KINDS for metric in kind_of(kind).metrics}
    if id_ not in known and not percent_of(id_):
        raise ValueError(choices(id_, known))
    return id_


MetricId = Annotated[str, AfterValidator(_known_metric), Field(examples=["latency_p95_ms"])]


class ComparisonTableRequest(Selection):
    format: TableFormat = TableFormat.CSV
    metric: list[MetricId] = Field(default_factory=list, max_length=50, description="The columns.")

    def metric_ids(self) -> list[str]:
        return list(dict.fromkeys([*self.metric, *super().metric_ids()]))
