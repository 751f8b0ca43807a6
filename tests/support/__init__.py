import pytest

pytest.register_assert_rewrite("support.agent_runs")
