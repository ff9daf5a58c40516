"""The assistant's methods, over HTTP, for when a server holds the data folder."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote, unquote

import httpx

from research.access import Changes
from research.errors import BadInputError, ForbiddenError, LimitError, NotFoundError, ServiceError
from research.events import EVENT, ApprovalRequest, Event, Finished, PageRead, Progress, Report, ToolReply, unreported
from research.export.files import Exported
from research.models.replies import ToolSpec
from research.questions import EVERYTHING, PASSAGES, Filters, Question
from research.results import AddedFile, Passage, Source, Verdict

LOST = "The connection to the running server was lost. Try again."
ERRORS = {401: ForbiddenError, 403: ForbiddenError, 404: NotFoundError}
USUAL_WAIT_SECONDS = 5


def _checked(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    detail = f"The server answered with HTTP {response.status_code}."
    response.read()
    with suppress(ValueError, LookupError, TypeError):
        detail = response.json()["detail"]
    if response.status_code == 429:
        wait = response.headers.get("retry-after", "")
        raise LimitError(detail, int(wait) if wait.isdecimal() else USUAL_WAIT_SECONDS)
    raise ERRORS.get(response.status_code, BadInputError if response.is_client_error else ServiceError)(detail)


class Client:
    def __init__(self, url: str, token: str) -> None:
        headers = {"Authorization": f"Bearer {token}"}
        # No proxy and no certificates: the server is on this computer, and loading them takes time.
        self._http = httpx.Client(base_url=f"{url}/api", headers=headers, timeout=None, trust_env=False, verify=False)
        self._unfinished: set[str] = set()

    def ask(
        self, question: Question | str, approve: Callable[[ApprovalRequest], bool] | None = None, **options: Any
    ) -> Iterator[Event]:
        run = self._call("POST", "/runs", json=Question.of(question, **options).model_dump(mode="json"))["id"]
        self._unfinished.add(run)
        try:
            for line in self._lines("GET", f"/runs/{run}/events"):
                if not line.startswith("data: "):
                    continue
                if isinstance(event := EVENT.validate_json(line[6:]), Finished):
                    self._unfinished.discard(run)
                yield event
                if isinstance(event, ApprovalRequest):
                    decision = {"approved": bool(approve and approve(event)), "id": event.id}
                    with suppress(BadInputError):  # it gave up waiting, and the next event says so
                        self._send("POST", f"/runs/{run}/approval", json=decision)
            if run in self._unfinished:
                raise ServiceError(LOST)
        finally:
            self._stop(run)

    def add_text(self, title: str, text: str, tags: Sequence[str] = ()) -> Source:
        return Source(**self._call("POST", "/knowledge", json={"title": title, "text": text, "tags": list(tags)}))

    def add_file(
        self, name: str, data: bytes, path: str | None = None, wait: bool = True, report: Report = unreported
    ) -> AddedFile:
        form = {"wait": wait} | ({"path": path} if path else {})
        return AddedFile(**self._call("POST", "/knowledge/files", files={"file": (name, data)}, data=form))

    def add_url(self, url: str) -> Source:
        return Source(**self._call("POST", "/knowledge", json={"url": url}))

    def finish_indexing(self, report: Report = unreported, afresh: bool = False) -> None:
        for line in self._lines("POST", "/knowledge/index", params={"afresh": afresh}):
            if "detail" in (said := json.loads(line)):
                raise ServiceError(said["detail"])
            report(Progress(**said))

    def reindex(self, report: Report = unreported) -> None:
        self.finish_indexing(report, afresh=True)

    def latest_run(self) -> str | None:
        return next((run["id"] for run in self._call("GET", "/runs", params={"limit": 1})), None)

    def delete_conversation(self, conversation: str) -> None:
        self._send("DELETE", f"/conversations/{quote(conversation, safe='')}")

    def export(self, run_or_conversation: str, format: str) -> Exported:
        response = self._send("GET", f"/runs/{quote(run_or_conversation, safe='')}/export", params={"format": format})
        name = unquote(response.headers["content-disposition"].partition("''")[2])
        return Exported(response.content, response.headers["content-type"], name)

    def collect(self, query: str, filters: Filters = EVERYTHING) -> list[PageRead]:
        body = {"query": query} | filters.model_dump(mode="json")
        return [PageRead(**page) for page in self._call("POST", "/knowledge/collect", json=body)]

    def search(self, query: str, count: int = PASSAGES, filters: Filters = EVERYTHING) -> list[Passage]:
        params = {"q": query, "k": count} | filters.model_dump(mode="json", exclude_defaults=True)
        return [Passage(**passage) for passage in self._call("GET", "/knowledge/search", params=params)["passages"]]

    def check(self, claim: str, passage: str) -> tuple[Verdict, str]:
        checked = self._call("POST", "/check", json={"claim": claim, "passage": passage})
        return checked["verdict"], checked["quote"]

    def tools(self) -> list[ToolSpec]:
        return [ToolSpec(**spec) for spec in self._call("GET", "/tools")]

    def use_tool(self, name: str, arguments: dict[str, Any], approved: str | None = None) -> ToolReply:
        use = {"arguments": arguments, "approved": approved}
        return ToolReply(**self._call("POST", f"/tools/{quote(name, safe='')}", json=use))

    def change_settings(self, changes: Changes) -> None:
        self._send("PUT", "/settings", json=dict(changes))

    def close(self) -> None:
        for run in list(self._unfinished):
            self._stop(run)
        self._http.close()

    def _stop(self, run: str) -> None:
        if run in self._unfinished:
            self._unfinished.discard(run)
            with suppress(httpx.HTTPError):
                self._http.post(f"/runs/{run}/stop", timeout=USUAL_WAIT_SECONDS)

    def _call(self, method: str, path: str, **request: Any) -> Any:
        return self._send(method, path, **request).json()

    def _send(self, method: str, path: str, **request: Any) -> httpx.Response:
        with self._open(method, path, **request) as response:
            response.read()
        return response

    def _lines(self, method: str, path: str, **request: Any) -> Iterator[str]:
        """Not httpx's iter_lines, which also splits at Unicode line separators inside the JSON."""
        with self._open(method, path, **request) as response:
            pending = ""
            for text in response.iter_text():
                *lines, pending = (pending + text).split("\n")
                yield from lines

    @contextmanager
    def _open(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **request) as response:
                yield _checked(response)
        except httpx.InvalidURL as error:
            raise BadInputError("That is too long to send to the running server. Shorten it.") from error
        except httpx.HTTPError as error:
            raise ServiceError(LOST) from error
