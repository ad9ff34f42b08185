from datetime import datetime

from pydantic import BaseModel, Field

BINARY = {"schema": {"type": "string", "format": "binary"}}
RAW_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": BINARY}}}


class Upload(BaseModel, from_attributes=True):
    id: str = Field(description="The SHA-256 of the content.")
    name: str
    bytes: int
    owner: str
    created_at: datetime
