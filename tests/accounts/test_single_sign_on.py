"""Against oidc-provider, a certified OpenID provider for Node.js."""

import os
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

PROVIDER = "oidc-provider@8.8.1"


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    if not (npm := shutil.which("npm")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("These tests need Node.js and npm on PATH.")
    folder = tmp_path_factory.mktemp("provider")
    install = [npm, "install", "--prefix", folder, "--no-audit", "--no-fund", "--ignore-scripts", PROVIDER]
    subprocess.run(install, check=True, capture_output=True)
    script = shutil.copy(Path(__file__).with_name("provider.mjs"), folder)
    with subprocess.Popen(["node", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as provider:
        yield next(line.strip() for line in provider.stdout if line.startswith("http"))
        provider.kill()


def log_in_at_the_provider(address, login):
    """Return the address that it sends the browser back to."""
    forms = iter([{"prompt": "login", "login": login, "password": "any"}, {"prompt": "consent"}])
    with httpx.Client(trust_env=False) as browser:
        while not address.startswith("http://localhost/"):
            response = browser.post(address, data=next(forms)) if "/interaction/" in address else browser.get(address)
            address = str(response.url.join(response.headers["location"]))
    return address


@pytest.mark.parametrize(
    ("login", "name"),
    [
        ("Bo@team.test", "bo@team.test"),
        ("invited@other.test", "invited@other.test"),
        ("stranger@other.test", None),
        ("unverified:invited@other.test", None),
    ],
)
def test_who_gets_in(open_site, issuer, login, name):
    oidc = {"issuer": issuer, "client_id": "research", "client_secret": "secret", "allow": "team.test"}
    site = open_site(**{f"research_oidc_{setting}": value for setting, value in oidc.items()})
    site.users.add("invited@other.test", None)
    browser = site.visitor()
    back = log_in_at_the_provider(browser.get("/login/oidc?next=/history").headers["location"], login)

    assert site.visitor().get(back).status_code == 403  # in a browser that did not begin this login
    assert browser.get(back).headers.get("location") == (name and "/history")
    assert browser.get("/").status_code == (200 if name else 401)
    assert not name or browser.get("/").text == f"page of {site.users.named(name).id}"
