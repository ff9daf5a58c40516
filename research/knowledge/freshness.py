"""Maximum ages of stored web pages."""

from datetime import timedelta

MAX_RETRIEVAL_AGE = timedelta(days=30)  # for a model that sees the date and can search again
MAX_REUSE_AGE = timedelta(days=1)  # for a search hit or an address, and for all retrieval in quick mode
