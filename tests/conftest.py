"""Fixtures for every test that needs a real API server."""

import contextlib

import pytest
from server.cluster import start, under_ci
from server.programs import UnavailableError, helm_program


@contextlib.contextmanager
def skipping_if_unavailable():
    try:
        yield
    except UnavailableError as error:
        (pytest.fail if under_ci() else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def cluster():
    with skipping_if_unavailable(), start() as running:
        yield running


@pytest.fixture
def namespace(cluster):
    """The name of a namespace that no other test uses."""
    return cluster.client.namespace()


@pytest.fixture(scope="session")
def helm():
    """A function from a major version, 3 or 4, to the path of that Helm."""

    def find(major):
        with skipping_if_unavailable():
            return helm_program(major)

    return find
