"""The OpenID Connect provider that the operator has set, if any."""

import os
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    claim: str
    """The claim that holds the account's name."""


def provider() -> Provider | None:
    issuer, client_id, secret, claim = (
        os.environ.get(f"ERLINK_OIDC_{name}", "") for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET", "CLAIM")
    )
    return Provider(issuer, client_id, secret, claim or "email") if issuer else None
