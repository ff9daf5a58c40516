"""Failures that a user can act on. Each message says what failed and what to do, and is safe to show."""


class ResearchError(Exception):
    pass


class BadInputError(ResearchError):
    """A question, file, address or setting can't be used as given."""


class NotFoundError(ResearchError):
    """No source, run or conversation has that id."""


class ServiceError(ResearchError):
    """A model, a search provider or a site failed."""


class ForbiddenError(ResearchError):
    """This user, or this key, may not do that."""


class LimitError(ResearchError):
    """The server is full, or the user has reached a limit. It may pass in `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after
