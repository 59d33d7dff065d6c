import pytest

from tests.dashboard.offline import app_of, offline_backend, signed_in


@pytest.fixture(scope="package")
def backend(tmp_path_factory):
    with offline_backend(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture(scope="package")
def app(backend):
    return app_of(backend)


@pytest.fixture
def client(app):
    return signed_in(app)
