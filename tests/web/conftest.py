from tests.web.services import services

__all__ = ["services"]
