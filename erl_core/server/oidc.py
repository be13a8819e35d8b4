"""Sign-in through OpenID Connect. The provider says who the person is; the account and its role are erlink's."""

import logging
import secrets
from collections.abc import Mapping
from functools import cache
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from erl_core.domain.errors import ErlinkError, Forbidden
from erl_core.server import running
from erl_core.server.provider import Provider, provider
from erl_core.server.sign_in import form, is_tls, safe_destination, signed_in
from erl_core.workspace.accounts.services.sessions import sign_in_vouched_for

ADDRESS = "/sign-in/oidc"


async def _leave(request: Request) -> Response:
    destination = request.session["next"] = safe_destination(request.query_params.get("next", ""))
    back = request.url.replace(scheme="https" if is_tls(request) else "http", path=f"{ADDRESS}/callback", query="")
    try:
        return await _client(_provider()).authorize_redirect(request, str(back))
    except Exception as error:
        return _refused(destination, error)


async def _come_back(request: Request) -> Response:
    """Authlib checks the state, the nonce, the code verifier, and the ID token's signature, audience and expiry."""
    destination = request.session.pop("next", "/")
    try:
        trusted = _provider()
        client = _client(trusted)
        tokens = await client.authorize_access_token(request)
        try:
            name = _name(tokens["userinfo"], trusted.claim)
        except Forbidden:
            # A provider may keep all but `sub` out of the ID token. Authlib checks that UserInfo has the same one.
            if "userinfo_endpoint" not in client.server_metadata:
                raise
            name = _name(await client.userinfo(token=tokens), trusted.claim)
        token = await run_in_threadpool(sign_in_vouched_for, running.workspace(), name)
    except Exception as error:
        return _refused(destination, error)
    return signed_in(request, token, destination)


def _name(claims: Mapping[str, Any], claim: str) -> str:
    name = claims.get(claim)
    if not isinstance(name, str):
        raise Forbidden(f"The provider sent no “{claim}”. The operator can set ERLINK_OIDC_CLAIM.")
    # At many providers anybody can enter any address. Microsoft Entra vouches for one with xms_edov instead.
    if claim == "email" and claims.get("email_verified", claims.get("xms_edov")) not in (True, "true", "1"):
        raise Forbidden(
            "The provider does not say that your email address is verified. Verify it there and try again, "
            "or tell the operator."
        )
    return name


def _provider() -> Provider:
    if trusted := provider():
        return trusted
    raise Forbidden("Sign-in through an organisation is not set up here. Use a name and a password.")


@cache
def _client(trusted: Provider) -> Any:
    try:
        from authlib.integrations.starlette_client import OAuth
    except ImportError:
        raise ErlinkError("OIDC needs an extra. The operator can install erlink with: pip install '.[oidc]'") from None
    return OAuth().register(
        "provider",
        client_id=trusted.client_id,
        client_secret=trusted.client_secret or None,
        server_metadata_url=f"{trusted.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256"},
    )


def _refused(destination: str, error: Exception) -> Response:
    if isinstance(error, ErlinkError):
        return form(destination, str(error), 401)
    # The code, such as invalid_client, tells the operator what to mend. It comes from outside, so it is quoted.
    logging.getLogger("erlink").warning(
        "Sign-in through OIDC failed: %.60r", getattr(error, "error", ""), exc_info=error
    )
    return form(destination, "Sign-in through your organisation failed. Try again, or tell the operator.", 401)


# This cookie only carries the state of one sign-in to the provider and back, so its key need not outlive the process.
_state = [Middleware(SessionMiddleware, secrets.token_urlsafe(), "erlink_oidc", max_age=600, path=ADDRESS)]
ROUTES = [Route(ADDRESS, _leave, middleware=_state), Route(f"{ADDRESS}/callback", _come_back, middleware=_state)]
