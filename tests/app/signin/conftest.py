import pytest

from tests.support.provider import providing


@pytest.fixture(scope="package")
def running_provider():
    with providing() as provider:
        yield provider


@pytest.fixture
def provider(running_provider):
    running_provider.reset()
    return running_provider
