"""Tests from elsewhere in the suite that lean on SQL, again on PostgreSQL and a Chroma server."""

# ruff: noqa: F401
import pytest

from tests.accounts.conftest import open_site, site
from tests.accounts.test_limits import test_a_daily_cap_ends_the_run_and_outlives_the_conversation, test_storage
from tests.accounts.test_login import (
    test_a_key_does_only_what_its_scope_allows,
    test_a_passer_by_cannot_claim_the_first_account,
    test_guessing_is_throttled,
    test_sessions_end,
)
from tests.accounts.test_privacy import (
    team,
    test_a_page_that_a_search_found_serves_everyone_and_is_listed_to_its_readers,
    test_a_share_link_shows_one_answer_until_it_is_withdrawn,
    test_neither_search_nor_recall_puts_it_in_another_users_prompt,
    test_no_route_gives_or_changes_another_users_data,
)
from tests.agent.test_memory import (
    test_conversations_are_found_labelled_and_deleted,
    test_deleting_a_private_source_leaves_its_text_in_no_file,
    test_related_exchanges_are_recalled_as_context_and_support_nothing,
)
from tests.servers import on_servers


@pytest.fixture
def storage():
    return on_servers()
