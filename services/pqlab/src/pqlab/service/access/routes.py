from fastapi import APIRouter
from pydantic import BaseModel, Field

from pqlab.service.access.roles import Anyone
from pqlab.service.context import TheLab
from pqlab.service.policy import Role

router = APIRouter(tags=["access"])


class Session(BaseModel):
    sign_in_needed: bool = Field(description="True if the request has no valid credentials and needs them.")
    accepts_tokens: bool
    user: str | None
    role: Role | None


@router.get("/session")
async def get_session(lab: TheLab, user: Anyone) -> Session:
    """Who is asking. Answers without credentials too."""
    return Session(
        sign_in_needed=user is None,
        accepts_tokens=bool(lab.options.policy.tokens or lab.options.policy.guest_token),
        user=user.name if user else None,
        role=user.role if user else None,
    )
