"""The cross-encoder that judges how well a passage answers a query."""

from collections.abc import Sequence

from research.events import Report
from research.models.cross_encoder import CrossEncoder
from research.models.hub import converted
from research.models.loading import Loader

REPO = "cross-encoder/ms-marco-MiniLM-L6-v2"


class Reranker:
    def __init__(self, report: Report) -> None:
        folder = converted(REPO, "research.models.convert_classifier", report)
        self._model = CrossEncoder(folder, max_tokens=320, side_by_side=True)

    def logits(self, query: str, texts: Sequence[str]) -> list[float]:
        """The log odds that each text answers the query: about -11 when unrelated, and 10 at best."""
        return [logit for (logit,) in self._model.logits([(query, text) for text in texts])]


reranker = Loader("the ranking model", Reranker)
