"""The operator's permission to use their Gmail: given through OAuth, and kept in the data folder."""

from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self
from urllib.parse import urljoin

import httpx
from pydantic import BaseModel, Field, ValidationError

from research.errors import BadInputError, ServiceError

READ = "https://www.googleapis.com/auth/gmail.readonly"
SEND = "https://www.googleapis.com/auth/gmail.send"
FILE = "gmail-token.json"
CONNECT = "Run `research gmail CLIENT_SECRET.json`."
CONSENT_SECONDS = 600
REQUEST_SECONDS = 15


def write_privately(file: Path, data: bytes) -> None:
    draft = file.with_name(f"{file.name}.partial")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    draft.write_bytes(data)
    draft.replace(file)


class Grant(BaseModel, frozen=True):
    client_id: str
    client_secret: str = Field(repr=False)
    refresh_token: str = Field(repr=False)
    token_uri: str
    scopes: tuple[str, ...]

    @classmethod
    def stored(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json((folder / FILE).read_bytes())
        except (OSError, ValidationError):
            return None

    def store(self, folder: Path) -> None:
        write_privately(folder / FILE, self.model_dump_json().encode())

    def access_token(self) -> str:
        """It may wait for Google, so async code calls it in a thread."""
        from google.auth.exceptions import RefreshError, TransportError
        from google.auth.transport.requests import Request

        credentials = _credentials(self)
        try:
            if not credentials.valid:
                credentials.refresh(partial(Request(), timeout=REQUEST_SECONDS))
        except (RefreshError, TransportError) as error:
            if isinstance(error, TransportError) or error.retryable:
                raise ServiceError("Google's sign-in service could not be reached. Try again later.") from None
            raise ServiceError(f"Gmail's permission has expired or was withdrawn. {CONNECT}") from None
        return credentials.token

    def forget_access_token(self) -> None:
        _credentials(self).token = None

    def revoke(self) -> bool:
        """Whether Google confirmed it."""
        with suppress(httpx.HTTPError):
            address = urljoin(self.token_uri, "/revoke")
            return httpx.post(address, data={"token": self.refresh_token}, timeout=REQUEST_SECONDS).is_success
        return False


@lru_cache(maxsize=1)  # an access token lasts an hour, and is kept in memory only
def _credentials(grant: Grant) -> Any:
    from google.oauth2.credentials import Credentials

    return Credentials(None, **grant.model_dump(exclude={"scopes"}))


def ask_for_grant(client_secret: Path, scopes: list[str], port: int, open_browser: bool) -> Grant:
    """Have the user consent in a browser. They may untick a scope, so the grant can be narrower than `scopes`."""
    import webbrowser

    from google_auth_oauthlib.flow import InstalledAppFlow, WSGITimeoutError
    from oauthlib.oauth2 import OAuth2Error
    from requests import RequestException

    try:
        flow = InstalledAppFlow.from_client_secrets_file(str(client_secret), scopes, autogenerate_code_verifier=True)
        client = {name: flow.client_config[name] for name in ("client_id", "client_secret", "token_uri")}
    except (OSError, ValueError, TypeError, KeyError):
        raise BadInputError(
            f"{client_secret} is not an OAuth client's file. Download a desktop app's from the Google Cloud console."
        ) from None
    try:
        webbrowser.get()
    except webbrowser.Error:
        open_browser = False  # the address is printed
    try:
        flow.run_local_server(port=port, open_browser=open_browser, timeout_seconds=CONSENT_SECONDS, prompt="consent")
        token = flow.oauth2session.token
    except Warning as narrowed:  # oauthlib's way to say that the scopes differ from those asked for
        token = getattr(narrowed, "token", {})
    except OAuth2Error as error:
        raise ServiceError(f"Google gave no permission ({error.error}). Nothing was changed.") from None
    except WSGITimeoutError:
        raise ServiceError(f"Nobody signed in within {CONSENT_SECONDS // 60} minutes. Nothing was changed.") from None
    except RequestException:
        raise ServiceError("Google could not be reached. Check the network connection.") from None
    except OSError as error:
        raise ServiceError(f"Can't wait for the browser on port {port}: {error.strerror}. Choose another.") from None
    granted = tuple(scope for scope in scopes if scope in token.get("scope", scopes))
    if not granted or not token.get("refresh_token"):
        raise ServiceError("Google gave no lasting permission for Gmail. Try again, and tick its boxes.")
    return Grant(**client, refresh_token=token["refresh_token"], scopes=granted)
