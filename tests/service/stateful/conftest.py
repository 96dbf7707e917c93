import pytest

pytest.register_assert_rewrite(
    "tests.service.stateful.api", "tests.service.stateful.rules", "tests.service.stateful.walk"
)
