"""The dependencies through which a route asks for a role."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from pqlab.service.access.peer import is_own_account
from pqlab.service.context import TheLab
from pqlab.service.policy import Role, User
from pqlab.service.refusals import Refused

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip", "via")


def _is_from_own_account(request: Request) -> bool:
    """A proxy connects as whoever started it, for whoever reaches it."""
    if request.client is None or any(name in request.headers for name in _PROXY_HEADERS):
        return False
    return is_own_account(request.client, request.scope["server"])


async def _identify(request: Request, lab: TheLab, bearer: _Bearer) -> User | None:
    policy, token = lab.options.policy, bearer.credentials if bearer else None
    peer = request.client.host if request.client else ""
    own_account = bool(policy.guest_token) and _is_from_own_account(request)
    user = policy.identify(token, request.headers, peer, own_account=own_account)
    request.state.user = user.name if user else None
    return user


Anyone = Annotated[User | None, Depends(_identify)]


def require(user: User | None, role: Role) -> User:
    if user is None:
        raise Refused(401, "sign in: send a valid token as `Authorization: Bearer TOKEN`")
    if not user.has(role):
        raise Refused(403, f"{user.name} is a {user.role}; this needs a {role}")
    return user


def _needing(role: Role) -> Callable[[User | None], Awaitable[User]]:
    async def check(user: Anyone) -> User:
        return require(user, role)

    return check


VIEWER = Depends(_needing(Role.VIEWER))
Viewer = Annotated[User, VIEWER]
Runner = Annotated[User, Depends(_needing(Role.RUNNER))]
