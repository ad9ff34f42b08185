"""Types that several features' requests share."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MAX_FILES = 100


def _printable(text: str) -> str:
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise ValueError("remove the control character")
    return text


Printable = AfterValidator(_printable)
RunId = Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")]
UploadId = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
FileName = Annotated[str, Field(min_length=1, max_length=500), Printable]
Tag = Annotated[str, Field(min_length=1, max_length=60), Printable]
Tags = Annotated[list[Tag], Field(max_length=20)]
Files = Annotated[
    dict[FileName, UploadId],
    Field(
        max_length=MAX_FILES,
        description="The upload that stands for each name that a `file` setting or an `$INCLUDE` writes.",
    ),
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")
