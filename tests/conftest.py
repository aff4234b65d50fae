import pytest

pytest.register_assert_rewrite("kernel_cases")


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path_factory, monkeypatch):
    """Else every kernel of this repository would be evidence about a test's own."""
    monkeypatch.chdir(tmp_path_factory.getbasetemp())


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RESYNC_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=8, help="how many seeds each random test takes")


def pytest_generate_tests(metafunc):
    if "random_seed" in metafunc.fixturenames:
        metafunc.parametrize("random_seed", range(metafunc.config.getoption("seeds")))
    if "few_random_seeds" in metafunc.fixturenames:
        metafunc.parametrize("few_random_seeds", range(metafunc.config.getoption("seeds") // 8))
