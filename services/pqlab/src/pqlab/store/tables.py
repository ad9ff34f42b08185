"""The database's tables. A change here needs a migration in migrations/versions/."""

from datetime import UTC, datetime
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel
from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    ForeignKey,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from pqlab.experiment.precision import Precision
from pqlab.runner.numbering import Numbering

_Model = TypeVar("_Model", bound=BaseModel)


class _Moment(TypeDecorator[datetime]):
    """SQLite keeps no time zone, so both databases hold UTC without one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


class Base(DeclarativeBase):
    metadata = MetaData(naming_convention={"ix": "ix_%(column_0_label)s", "uq": "uq_%(table_name)s"})
    # JSON, not JSONB, which would lose the order of a matrix's keys.
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        datetime: _Moment,
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON,
    }

    def as_model(self, model: type[_Model], **given: object) -> _Model:
        """The fields that are not `given` are the row's."""
        own = {key: getattr(self, key) for key in model.model_fields.keys() - given.keys()}
        return model.model_validate(own | given)


def _of_run() -> Mapped[str]:
    return mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True, sort_order=-1)


class TagRow(Base):
    __tablename__ = "tags"
    run_id: Mapped[str] = _of_run()
    tag: Mapped[str] = mapped_column(primary_key=True, index=True)


class UploadRow(Base):
    __tablename__ = "uploads"
    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    bytes: Mapped[int] = mapped_column(BigInteger)
    owner: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)


class RunFileRow(Base):
    __tablename__ = "run_files"
    run_id: Mapped[str] = _of_run()
    name: Mapped[str] = mapped_column(primary_key=True)
    upload_id: Mapped[str] = mapped_column(ForeignKey("uploads.id"), index=True)


class RunRow(Base):
    __tablename__ = "runs"
    __table_args__ = (UniqueConstraint("owner", "launch_key"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    description: Mapped[str]
    kind: Mapped[str]
    owner: Mapped[str]
    origin: Mapped[str]
    backend: Mapped[str]
    status: Mapped[str] = mapped_column(index=True)
    reason: Mapped[str | None]
    cancelled_by: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    seed: Mapped[int] = mapped_column(BigInteger)
    # The experiment's own, which every cell has at least.
    repetitions: Mapped[int]
    # With those that were added.
    trials: Mapped[int]
    # The cell of each trial that `extend` or `precision` added, in order.
    added: Mapped[list[Any]] = mapped_column(default=list, deferred=True)
    precision: Mapped[dict[str, Any] | None]
    expect: Mapped[list[Any]] = mapped_column(default=list)
    matrix: Mapped[dict[str, Any]]
    # The trials that have ended, by status.
    counts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    headline: Mapped[str | None]
    again_of: Mapped[str | None]
    launch_key: Mapped[str | None]
    launch_digest: Mapped[str | None]
    # Starts since a trial last ended. It stops a run that kills the service from doing so for ever.
    fruitless_starts: Mapped[int] = mapped_column(default=0)
    # Case-folded here, as the two databases fold differently.
    search_text: Mapped[str] = mapped_column(deferred=True)
    activity: Mapped[list[Any]] = mapped_column(default=list, deferred=True)
    warnings: Mapped[list[Any]] = mapped_column(default=list, deferred=True)
    environment: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)
    yaml: Mapped[str] = mapped_column(deferred=True)

    tags: Mapped[list[TagRow]] = relationship(cascade="all, delete-orphan", passive_deletes=True)
    files: Mapped[list[RunFileRow]] = relationship(cascade="all, delete-orphan", passive_deletes=True)

    @property
    def uploads(self) -> dict[str, str]:
        """By the name that the experiment writes."""
        return {file.name: file.upload_id for file in self.files}

    def numbering(self) -> Numbering:
        return Numbering((self.trials - len(self.added)) // self.repetitions, self.repetitions, self.added)

    def wanted_precision(self) -> Precision | None:
        return Precision.model_validate(self.precision) if self.precision else None


class ProvenanceRow(Base):
    """Apart from the run's row, which is written often and would carry this along."""

    __tablename__ = "provenance"
    run_id: Mapped[str] = _of_run()
    content: Mapped[dict[str, Any]]


class CellRow(Base):
    __tablename__ = "cells"
    run_id: Mapped[str] = _of_run()
    number: Mapped[int] = mapped_column(primary_key=True)
    labels: Mapped[dict[str, Any]]
    algorithm: Mapped[str]
    delivery: Mapped[str]
    round_trip_ms: Mapped[float | None]
    settings: Mapped[dict[str, Any]]
    figures: Mapped[dict[str, Any] | None]


class TrialRow(Base):
    """Written once, when the trial ends and its samples are on disk. A trial without a row is yet to run."""

    __tablename__ = "trials"
    run_id: Mapped[str] = _of_run()
    number: Mapped[int] = mapped_column(primary_key=True)
    cell: Mapped[int]
    status: Mapped[str]
    reason: Mapped[str | None]
    finished_at: Mapped[datetime] = mapped_column(default=now)
    totals: Mapped[dict[str, Any] | None]
    readings: Mapped[dict[str, Any] | None]
    figures: Mapped[dict[str, Any] | None]
    evidence: Mapped[dict[str, Any]] = mapped_column(default=dict)
