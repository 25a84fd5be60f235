import pytest

import basketry


@pytest.fixture(scope="session")
def remote(service):
    with basketry.Client(service.url) as client:
        yield client


@pytest.fixture(params=["in process", pytest.param("on a service", marks=pytest.mark.service)])
def place(request):
    """Something with `read` and `mine`: the package itself, or a client."""
    return basketry if request.param == "in process" else request.getfixturevalue("remote")
