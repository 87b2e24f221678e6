"""These tests use the plugin as a user's would. Without --microdelta-port, every emulated board."""

import functools
from contextlib import ExitStack

import pytest

from support.boards import BOARDS, QEMU_BOARDS, power_on

# Each board and each backend. --microdelta-backend puts that one on every board that runs it.
USUAL = [
    *((name, "native") for name in BOARDS),
    ("m0", "viper"),
    ("sim", "bytecode"),
    ("m3", "bytecode"),
]


def pytest_generate_tests(metafunc):
    if "rig" in metafunc.fixturenames:
        port, backend = map(metafunc.config.getoption, ("microdelta_port", "microdelta_backend"))
        rigs = USUAL
        if port:
            rigs = [(port, backend)]
        elif backend:
            rigs = [(name, backend) for name in (QEMU_BOARDS if backend == "viper" else BOARDS)]
        names = [f"{name}-{backend or 'fastest'}" for name, backend in rigs]
        metafunc.parametrize("rig", rigs, ids=names, indirect=True, scope="session")


@pytest.fixture(scope="session")
def rig(request):
    return request.param


@pytest.fixture(scope="session")
def emulated(tmp_path_factory):
    """Each board is started once, so its backends share one installed runtime."""
    with ExitStack() as stack:
        yield functools.cache(
            lambda name: stack.enter_context(power_on(name, tmp_path_factory.mktemp("flash")))
        )


@pytest.fixture(scope="session")
def microdelta_port(rig, emulated, pytestconfig):
    return pytestconfig.getoption("microdelta_port") or emulated(rig[0])


@pytest.fixture(scope="session")
def microdelta_backend(rig):
    return rig[1]
