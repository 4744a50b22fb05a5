"""Fixtures for every test that needs a real API server."""

import contextlib
import functools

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


@pytest.fixture(scope="session")
def require():
    """Calls a function that finds or installs a program. If that fails, the test is skipped, or fails under CI."""

    def call(find, *arguments):
        with skipping_if_unavailable():
            return find(*arguments)

    return call


@pytest.fixture
def namespace(cluster):
    """The name of a namespace that no other test uses."""
    return cluster.client.namespace()


@pytest.fixture(scope="session")
def helm(require):
    """A function from a major version, 3 or 4, to the path of that Helm."""
    return functools.partial(require, helm_program)
