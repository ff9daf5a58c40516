"""What another site's page can make a browser do."""

import pytest

FRIEND = "https://friend.test"
PREFLIGHT = {"Origin": FRIEND, "Access-Control-Request-Method": "POST"}


@pytest.mark.parametrize(
    "headers", [{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Referer": "http://other.test/"}]
)
def test_ask_refuses_a_request_that_another_site_triggered(site, web, headers):
    assert [site.visitor(**headers).get(f"{root}/ask?q=hi").status_code for root in ("", "/api")] == [403, 403]
    assert not web.requests


def test_no_site_is_invited_by_default(site):
    response = site.visitor(**PREFLIGHT).options("/api/research")
    assert (response.status_code, response.headers.get("access-control-allow-origin")) == (403, None)
    assert site.visitor().get("/").headers["x-frame-options"] == "SAMEORIGIN"


def test_an_invited_site_reaches_the_api_alone_and_never_with_the_users_session(open_site):
    site = open_site(research_cors_origins=FRIEND)
    assert site.visitor(**PREFLIGHT).options("/api/research").headers["access-control-allow-origin"] == FRIEND
    assert [site.visitor(Origin=FRIEND).get(path).status_code for path in ("/api/runs", "/")] == [200, 403]
    assert site.visitor(Origin="https://other.test").get("/api/runs").status_code == 403

    ada = site.users.add("ada", "correct horse")
    assert site.log_in("ada").get("/api/runs", headers={"Origin": FRIEND}).status_code == 401
    assert site.key_holder(ada).get("/api/runs", headers={"Origin": FRIEND}).status_code == 200
