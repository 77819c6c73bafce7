"""Who the provider says that someone is, and whether the list admits them.

OpenID Connect vouches for an address only where `email_verified` is true. Entra ID lets an address be set to
anything and never sends that claim: Microsoft's advice is to go by the tenant and object IDs, or failing that
to ask for the optional claim `xms_edov`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

SUBJECT, ENTRA = "sub:", "entra:"
_VERIFYING_CLAIMS = ("email_verified", "xms_edov")
_GUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ENTRA_ENTRY = re.compile(rf"{ENTRA}{_GUID}/({_GUID}|\*)", re.IGNORECASE)


def is_valid_entry(entry: object) -> bool:
    """Whether this can stand in the list. Any tenant can be anyone's, so an entry must name its own."""
    if not isinstance(entry, str) or not entry.strip():
        return False
    return not entry.startswith(ENTRA) or bool(_ENTRA_ENTRY.fullmatch(entry))


def _matches(pattern: str, text: str) -> bool:
    # Only ASCII's capitals are folded: straße.example and strasse.example have different owners.
    expression = ".*".join(map(re.escape, pattern.split("*")))
    return bool(re.fullmatch(expression, text, re.IGNORECASE | re.ASCII))


@dataclass(frozen=True)
class Account:
    subject: str
    name: str
    """For people to read. It admits nobody."""
    email: str
    email_verified: bool | None
    """None where the provider does not say."""
    entra_id: str
    """Entra ID's tenant and object IDs, as an entry of the list. Empty with any other provider."""

    @classmethod
    def from_claims(cls, claims: Mapping[str, Any]) -> "Account":
        stated = [claims[claim] for claim in _VERIFYING_CLAIMS if claims.get(claim) is not None]
        # Some providers send the Boolean as text.
        verified = all(str(value).lower() in ("true", "1") for value in stated) if stated else None
        names = (claims.get(claim) for claim in ("email", "preferred_username", "name", "sub"))
        tenant, user = claims.get("tid"), claims.get("oid")
        return cls(
            subject=str(claims["sub"]),
            name=str(next(filter(None, names), "")),
            email=str(claims.get("email") or ""),
            email_verified=verified,
            entra_id=f"{ENTRA}{tenant}/{user}" if tenant and user else "",
        )

    @property
    def stable_id(self) -> str:
        """The entry that admits this account alone, whatever becomes of its address."""
        return self.entra_id or f"{SUBJECT}{self.subject}"

    def is_in(self, allowed: Sequence[str]) -> bool:
        return any(map(self._is_named_by, allowed))

    def _is_named_by(self, entry: str) -> bool:
        if entry.startswith(SUBJECT):
            return entry == f"{SUBJECT}{self.subject}"
        if entry.startswith(ENTRA):
            return _matches(entry, self.entra_id)
        return bool(self.email and self.email_verified) and _matches(entry, self.email)

    def why_refused(self, allowed: Sequence[str]) -> tuple[str, str]:
        """What the user is told, and what an administrator can do about it."""
        by_id = f'add "{self.stable_id}" to allowed in the sign-in file.'
        if not self.email:
            cause = f"{self.name} is not on the list, and the sign-in service gave no e-mail address for it."
            return cause, f"To admit this account, {by_id}"
        if self.email_verified or not any(_matches(entry, self.email) for entry in allowed):
            cause = f"{self.name} is not on the list of those who may use zsdx here."
            return cause, f"To admit this account, {by_id}"
        if self.email_verified is False:
            cause = f"The sign-in service says that the address {self.name} is not verified."
            return cause, f"Have the address verified there, or {by_id}"
        claim = "the optional claim xms_edov" if self.entra_id else "the claim email_verified"
        cause = f"The sign-in service does not say whether the address {self.name} is verified."
        return cause, f"Have it send {claim} in the ID token, or {by_id}"
