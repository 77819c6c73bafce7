"""The exchange with the OpenID Connect provider. Authlib does it, and this says why it failed."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
from authlib.integrations.base_client import errors
from authlib.integrations.starlette_client import OAuth
from starlette.requests import Request
from starlette.responses import Response

from zsdx.app.signin.accounts import Account
from zsdx.app.signin.settings import Settings

_CLIENT_DEFAULTS = {"scope": "openid email profile", "timeout": 10}


class SignInError(Exception):
    def __init__(self, cause: str, advice: str = "") -> None:
        """`cause` is for the user, and `advice` for her administrator."""
        super().__init__(cause, advice)
        self.cause, self.advice = cause, advice


class Provider:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client = OAuth().register(
            "provider",
            client_id=settings.client_id,
            client_secret=settings.client_secret,
            server_metadata_url=settings.server_metadata_url,
            client_kwargs=_CLIENT_DEFAULTS | settings.client_kwargs,
        )

    async def begin(self, request: Request, reauthenticate: bool) -> Response:
        """Send the browser to the provider. `reauthenticate` has it ask again for what it remembers."""
        prompt = self._settings.client_kwargs.get("prompt", "login" if reauthenticate else "select_account")
        with self._explained():
            metadata = await self._client.load_server_metadata()
            if "S256" in metadata.get("code_challenge_methods_supported", ()):
                self._client.client_kwargs["code_challenge_method"] = "S256"
            return await self._client.authorize_redirect(request, self._settings.redirect_uri, prompt=prompt)

    async def finish(self, request: Request) -> tuple[Account, str]:
        """The account that the browser came back with, and its ID token."""
        with self._explained():
            token = await self._client.authorize_access_token(request)
        if not (claims := token.get("userinfo")):
            raise SignInError("The sign-in service did not say who you are.", "It sent no ID token.")
        account = Account.from_claims(claims)
        # A provider may keep the address, and whether it is verified, for its UserInfo endpoint.
        undecided = account.email_verified is None and not account.entra_id
        if undecided and "userinfo_endpoint" in self._client.server_metadata:
            with self._explained(account):
                fuller = Account.from_claims(await self._client.userinfo(token=token))
            account = fuller if fuller.email else account
        return account, token["id_token"]

    async def sign_out_url(self, id_token: str) -> str | None:
        """Where the browser can end the provider's own session, if it offers that."""
        with self._explained():
            if "end_session_endpoint" not in await self._client.load_server_metadata():
                return None
            logout = await self._client.create_logout_url(
                self._settings.redirect_uri, id_token, client_id=self._settings.client_id
            )
        return str(logout["url"])

    @contextmanager
    def _explained(self, account: Account | None = None) -> Iterator[None]:
        try:
            yield
        # Whatever a provider answers, the user gets a reason and no session.
        except Exception as error:
            cause, advice = _explain(error, urlsplit(self._settings.server_metadata_url).netloc)
            raise SignInError(
                f"{account.name} could not be checked. {cause}" if account else cause, advice
            ) from error


def _explain(error: Exception, host: str) -> tuple[str, str]:
    service = f"The sign-in service at {host}"
    match error:
        case errors.MismatchingStateError():
            return "This sign-in is too old or was already used, or the browser does not keep cookies.", ""
        case errors.MismatchingIssuerError():
            advice = (
                "server_metadata_url must begin with its issuer. With Entra ID, that holds the tenant's ID."
            )
            return f"{service} is not the one that zsdx expects.", f"{advice} ({error.description})"
        case errors.InvalidIDTokenError() | errors.InvalidUserInfoError():
            advice = f"Check client_id, and this server's clock. ({error})"
            return f"{service} gave a proof of identity that is not valid.", advice
        case errors.OAuthError(error="access_denied"):
            return f"{service} denied access, or the sign-in was cancelled.", error.description or ""
        case errors.OAuthError():
            advice = f"Check client_id, client_secret and redirect_uri against its records. ({error})"
            return f"{service} refused the request from zsdx.", advice
        case httpx2.TransportError():
            advice = f"Check server_metadata_url, the network and the service's certificate. ({error!r})"
            return f"{service} cannot be reached.", advice
        case httpx2.HTTPStatusError():
            return (
                f"{service} answered with error {error.response.status_code}.",
                f"It was asked for {error.request.url}.",
            )
        case _:
            advice = f"Check server_metadata_url. ({type(error).__name__}: {error})"
            return f"{service} gave an answer that zsdx cannot read.", advice
