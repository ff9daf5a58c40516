"""Passage vectors in Chroma. It holds ids and vectors only: no text, and nothing that SQL can't give again."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import chromadb
import httpx
from chromadb.api.shared_system_client import SharedSystemClient
from chromadb.config import Settings as ChromaSettings
from chromadb.errors import ChromaError as ChromaError
from chromadb.errors import NotFoundError
from llama_index.core.schema import TextNode
from llama_index.core.vector_stores.types import VectorStoreQuery
from llama_index.vector_stores.chroma import ChromaVectorStore
from yarl import URL

from research.errors import ServiceError
from research.models.encoder import Floats

BATCH = 2000
PREFIX = "passages-"
GRAPH: chromadb.api.CreateCollectionConfiguration = {"hnsw": {"space": "cosine", "ef_search": 200}}
TIMEOUT_SECONDS = 30
UNREACHABLE = (
    "The Chroma server at RESEARCH_CHROMA_URL could not be reached. Try again shortly; nothing stored is lost."
)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except httpx.TransportError as error:
        raise ServiceError(UNREACHABLE) from error
    except NotFoundError as error:  # another replica has just replaced the collection
        raise ServiceError("The vector index is being rebuilt. Try again shortly.") from error


class Shelf:
    """One owner's vectors. Owners get a collection each, since Chroma's filters are slow at size."""

    def __init__(self, collection: chromadb.Collection) -> None:
        self._collection = collection
        self._store = ChromaVectorStore(chroma_collection=collection)

    @_explained()
    def add(self, ids: Sequence[int], vectors: Sequence[Floats]) -> None:
        pairs = zip(ids, vectors, strict=True)
        self._store.add([TextNode(id_=str(id_), embedding=vector.tolist()) for id_, vector in pairs])

    @_explained()
    def remove(self, ids: Sequence[int]) -> None:
        for start in range(0, len(ids), BATCH):
            self._store.delete_nodes([str(id_) for id_ in ids[start : start + BATCH]])

    @_explained()
    def nearest(self, vector: Floats, count: int) -> list[tuple[float, int]]:
        found = self._store.query(VectorStoreQuery(query_embedding=vector.tolist(), similarity_top_k=count))
        return list(zip(found.similarities or [], map(int, found.ids or []), strict=True))

    @_explained()
    def count(self) -> int:
        return self._collection.count()

    @_explained()
    def ids(self) -> set[int]:
        pages = (self._collection.get(include=[], limit=20_000, offset=n) for n in range(0, self.count(), 20_000))
        return {int(id_) for page in pages for id_ in page["ids"]}


class Chroma:
    def __init__(self, place: Path | str) -> None:
        """`place` is a folder, or a server's address."""
        settings = ChromaSettings(anonymized_telemetry=False)
        self._shelves: dict[str, Shelf] = {}
        self._keeps_shelves = isinstance(place, Path)  # on a server, another replica may replace a collection
        try:
            if isinstance(place, Path):
                self._client = chromadb.PersistentClient(place, settings)
            else:
                url = URL(place)
                self._client = chromadb.HttpClient(url.host or "", url.port or 0, url.scheme == "https", None, settings)
                self._client._server._session.timeout = TIMEOUT_SECONDS  # type: ignore[attr-defined]  # it has none
        except (ChromaError, ValueError, httpx.TransportError) as error:
            SharedSystemClient.clear_system_cache()  # or the next try would get the same half-started client
            if isinstance(place, Path):
                raise
            raise ServiceError(UNREACHABLE) from error

    @_explained()
    def shelf(self, owner: str) -> tuple[Shelf, bool]:
        """Also whether it had to be made."""
        if owner in self._shelves:
            return self._shelves[owner], False
        name, is_new = PREFIX + hashlib.sha256(owner.encode()).hexdigest()[:16], False
        try:
            shelf = Shelf(self._client.get_collection(name, embedding_function=None))
        except NotFoundError:
            made = self._client.get_or_create_collection(name, configuration=GRAPH, embedding_function=None)
            shelf, is_new = Shelf(made), True
        if self._keeps_shelves:
            self._shelves[owner] = shelf
        return shelf, is_new

    @_explained()
    def empty(self) -> None:
        for collection in self._client.list_collections():
            if collection.name.startswith(PREFIX):
                self._client.delete_collection(collection.name)

    def close(self) -> None:
        self._client.close()  # type: ignore[attr-defined]
