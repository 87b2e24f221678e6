"""These tests use the plugin as a user's would. Without --microdelta-port, every emulated board."""

import functools
from contextlib import ExitStack

import pytest

from support.boards import QEMU_BOARDS, power_on

EMULATED = [
    ("sim", "native"),
    ("sim", "bytecode"),
    *((name, backend) for name in QEMU_BOARDS for backend in ("native", "viper", "bytecode")),
]


def pytest_generate_tests(metafunc):
    if "rig" in metafunc.fixturenames:
        port, backend = map(metafunc.config.getoption, ("microdelta_port", "microdelta_backend"))
        rigs = [(port, backend)] if port else [rig for rig in EMULATED if backend in (None, rig[1])]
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
