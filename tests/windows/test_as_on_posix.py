"""Tests of other folders that run on Windows as they are."""

import pytest

from test_locks import (  # noqa: F401
    test_a_claim_says_how_to_release_it_and_busy_says_who,
    test_a_lock_that_cannot_be_read_is_io_not_busy,
    test_every_owner_gets_a_name_of_its_own_that_windows_allows,
    test_sixteen_claims_under_one_name_have_one_winner,
)

pytestmark = pytest.mark.windows
