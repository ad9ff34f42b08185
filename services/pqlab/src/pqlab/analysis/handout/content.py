"""What a handout says, as data. Every text is plain: neither format reads any of it as markup."""

from enum import StrEnum

from pydantic import BaseModel

from pqlab.analysis.report import ReportChart, ReportTable

# In the metadata of each handout.
HANDOUT_MARK = "Written by pqlab as a handout"


class HandoutFormat(StrEnum):
    PDF = "pdf"
    HTML = "html"

    @property
    def file_name(self) -> str:
        return f"report.{self}"


class Point(BaseModel):
    """A paragraph, perhaps with its first words in bold."""

    lead: str = ""
    text: str


class Chapter(BaseModel):
    title: str
    parts: list[Point | ReportTable | ReportChart]
    starts_page: bool = False


class Handout(BaseModel):
    title: str
    subtitle: str
    chapters: list[Chapter]
