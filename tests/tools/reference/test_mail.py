import base64
from dataclasses import replace
from email import message_from_bytes, policy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research.errors import BadInputError
from research.tools.letters import Letter
from research.tools.outbox import Attempt, Outbox
from research.web.gmail_grant import READ, SEND, Grant
from tests.samples import BRIDGE, BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import Raw, act, answer
from tests.tools.reference.trial import Trial
from tests.web.services import RESET

MESSAGES = "/gmail/v1/users/me/messages"
SENDING = f"{MESSAGES}/send"
NOTE = {"to": "bob@example.com", "subject": "Tides", "body": "High at noon."}


@pytest.fixture
def connect(open_reference, services):
    services.routes = {"/token": {"access_token": "access-secret", "expires_in": 3599}, SENDING: {"id": "1"}}

    def connected(scopes=(READ, SEND), **settings):
        assistant = open_reference(**settings)
        client = {"client_id": "id", "client_secret": "client-secret", "token_uri": f"{services.url}/token"}
        Grant(**client, refresh_token="refresh-secret", scopes=scopes).store(assistant.settings.research_data_dir)
        return assistant

    return connected


def sent(services):
    raws = (base64.urlsafe_b64decode(request.json["raw"]) for request in services.received(SENDING))
    return [message_from_bytes(raw, policy=policy.default) for raw in raws]


def part(media_type, text, charset="utf-8", filename=""):
    data = base64.urlsafe_b64encode(text.encode(charset)).decode().rstrip("=")
    headers = [{"name": "Content-Type", "value": f'{media_type}; charset="{charset}"'}]
    return {"mimeType": media_type, "filename": filename, "headers": headers, "body": {"data": data}}


def mail(id, subject, *parts, kind="multipart/mixed"):
    headers = [{"name": "From", "value": "Ana <ana@example.com>"}, {"name": "subject", "value": subject}]
    return {
        "id": id,
        "internalDate": "1767960000000",
        "payload": {"mimeType": kind, "headers": headers, "parts": parts},
    }


def test_the_tools_need_the_scope_the_operator_and_the_web(connect, services):
    assistant, both = connect([SEND]), {"read_inbox", "send_email"}
    assert Trial(assistant).offered & both == {"send_email"}
    assert not Trial(assistant, web=False).offered & both
    assert Trial(assistant).call("read_inbox").failed
    colleague = Trial(assistant)
    colleague.run.services = replace(colleague.run.services, is_operator=False)
    assert not colleague.offered & both and colleague.call("send_email", **NOTE).failed
    (assistant.settings.research_data_dir / "gmail-token.json").write_text("{")
    assert not Trial(assistant).offered & both
    assert not services.requests


def test_mail_is_read_and_cited_and_never_stored(connect, services):
    assistant = connect()
    minutes = "\n\n".join(
        [*["The committee discussed the weather and the flower beds at length. " * 6] * 3, "The gate code is 4471."]
    )
    services.routes |= {
        MESSAGES: [{"messages": [{"id": id} for id in ("a", "gone", "b", "c")]}, {"resultSizeEstimate": 0}],
        f"{MESSAGES}/a": mail(
            "a",
            "Lunch",
            part("text/plain", "Café at noon?", "iso-8859-1"),
            part("text/html", "<p>Twice</p>"),
            kind="multipart/alternative",
        ),
        f"{MESSAGES}/b": mail(
            "b",
            "Bill",
            part("text/html", "<style>p{}</style><p>You owe <b>$12</b>.</p>"),
            part("text/plain", "x", filename="bill.txt"),
        ),
        f"{MESSAGES}/c": mail("c", "Minutes", part("text/plain", minutes)),
    }
    trial = Trial(assistant, "What is the gate code?", since="2026-01-01")
    result = trial.call("read_inbox")
    texts = "\n".join(item.passage.text for item in result.evidence)

    assert (
        all(words in texts for words in ("Café at noon?", "You owe $12.", "bill.txt", "4471")) and "Twice" not in texts
    )
    assert {(item.passage.kind, item.origin, item.passage.source_id) for item in result.evidence} == {
        ("mail", "tool", None)
    }
    assert [row[2] for row in result.exhibits[0].rows] == ["Lunch", "Bill", "Minutes"]
    assert trial.checked("The gate code is 4471 [1].").claims[0].verdict == "supported"
    assert assistant.sources.is_empty()
    listing = services.received(MESSAGES)[0]
    assert (listing.params["q"], listing.headers["Authorization"]) == (
        "in:inbox after:2026/01/01",
        "Bearer access-secret",
    )
    assert "no email" in trial.call("read_inbox", query="from:nobody").message
    assert [request.form["refresh_token"] for request in services.received("/token")] == ["refresh-secret"]

    services.routes |= {MESSAGES: Raw(status=401), "/token": Raw({"error": "invalid_grant"}, 400)}
    assert "401" in trial.call("read_inbox").message
    lapsed = trial.call("send_email", **NOTE)
    assert "research gmail" in lapsed.message and "secret" not in lapsed.message and not trial.approvals


@pytest.mark.parametrize("approved", [True, False])
def test_what_is_sent_is_what_was_approved_with_its_references(connect, services, web, approved):
    body = f"{BRIDGE_FACT} [1][99]. The bridge is made of cheese [1]."
    web.replies = [
        act("search_web", query=BRIDGE_QUESTION),
        act("send_email", to=["Bob <bob@example.com>"], subject="Brücke", body=body),
        answer("Done."),
    ]
    requests = []
    list(connect().ask(f"{BRIDGE_QUESTION} Email it to bob@example.com", lambda r: requests.append(r) or approved))

    (request,) = requests
    assert request.arguments["body"] == f"{body.replace('[99]', '')}\n\nReferences\n[1] {BRIDGE}. {web.link(BRIDGE)}"
    assert request.effect.endswith("don't confirm: “The bridge is made of cheese.”")
    as_sent = [
        {"to": message["To"], "subject": message["Subject"], "body": "\n".join(message.get_content().splitlines())}
        for message in sent(services)
    ]
    assert as_sent == [request.arguments] * approved
    assert ("nothing was sent" in web.prompts[-1]) != approved


def test_an_unknown_outcome_is_never_retried_and_the_next_approval_says_so(connect, services):
    assistant = connect(research_tool_timeout=1)
    outcomes = {"a": RESET, "b": Raw(status=503), "c": Raw({"id": "1"}, delay=3)}
    for count, (name, outcome) in enumerate(outcomes.items(), 1):
        services.routes[SENDING] = outcome
        result = Trial(assistant).call("send_email", **NOTE | {"to": f"{name}@example.com"})
        assert result.failed and len(sent(services)) == count

    assistant = connect()  # after a restart
    for name in outcomes:
        again = Trial(assistant, decide=lambda _: False)
        again.call("send_email", to=f"{name.upper()}@example.com", subject="The tides", body="It is high at noon.")
        assert "may have been sent" in again.approvals[0].effect
    assert len(sent(services)) == len(outcomes)


def test_repeats_and_refusals(connect, services):
    assistant = connect()
    services.routes[SENDING] = [Raw(status=429), {"id": "1"}]
    trial = Trial(assistant, "Send Bob this: See item [2].")
    note = NOTE | {"body": "See item [2]."}
    assert trial.call("send_email", **note).message.startswith("Nothing was sent.")
    assert not trial.checked(trial.call("send_email", **note).reply).claims
    assert "not sent again" in trial.call("send_email", **note | {"to": "BOB@example.com"}).message
    assert [request.effect[:15] for request in trial.approvals] == ["Send this email"] * 2
    assert [message.get_content().strip() for message in sent(services)] == ["See item [2]."] * 2

    def while_another_run_sends(request):
        Outbox(assistant.settings.research_data_dir).begin(Attempt.of(Letter.checked(**NOTE)))
        return "may have been sent" not in request.effect

    later = Trial(assistant, decide=while_another_run_sends)
    later.call("send_email", **NOTE)
    assert [request.effect[:13] for request in later.approvals] == ["Another email", "An email to t"]
    assert len(sent(services)) == 2


@pytest.mark.parametrize(
    "change",
    [
        {"to": "bob"},
        {"to": " , "},
        {"to": "bob@example.com\nBcc: eve@example.com"},
        {"to": "bob@example.com <eve@example.com>"},
        {"to": "bob@exаmple.com"},
        {"to": ",".join(f"n{n}@example.com" for n in range(21))},
        {"subject": "Hi\r\nBcc: eve@example.com"},
        {"subject": "=?utf-8?q?Other=0Awords?="},
        {"body": " "},
    ],
)
def test_bad_addresses_and_headers_are_refused(change):
    with pytest.raises(BadInputError):
        Letter.checked(**NOTE | change)


@given(st.text(min_size=1, max_size=120), st.text(min_size=1), st.emails())
def test_a_letter_arrives_as_it_was_shown(subject, body, to):
    try:
        letter = Letter.checked(to, subject, body)
    except BadInputError:
        return
    message = message_from_bytes(letter.message().as_bytes(), policy=policy.default)
    assert (message["To"], message["Subject"]) == (to, letter.subject)
    assert message.get_content().replace("\r\n", "\n") == f"{letter.body}\n"
