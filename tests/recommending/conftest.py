import pytest

from harness.service import Service
from tests.recommending.common import KEYS


@pytest.fixture(scope="package")
def cramped(tmp_path_factory):
    """A service with two keys, whose API has no room to keep rules in memory."""
    settings = {"max_index_bytes": 1, "max_rules": 200_000, "api_keys": ",".join(KEYS)}
    with Service(tmp_path_factory.mktemp("cramped"), **settings) as service:
        yield service


@pytest.fixture(params=["rules in memory", "rules read for each request"])
def either(request, service, cramped):
    return service if request.param == "rules in memory" else cramped
