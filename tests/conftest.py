import os
from pathlib import Path

import pytest
from hypothesis import settings
from support import SAMPLES

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TIMBREL_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skipped test: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real, labelled audio."""
    if not os.environ.get("TIMBREL_DATA"):
        pytest.skip("needs real audio: set TIMBREL_DATA to its folder")
    return Path(os.environ["TIMBREL_DATA"]).resolve()


@pytest.fixture(scope="session")
def model():
    """A model trained on the bundled samples."""
    import timbrel

    return timbrel.train(SAMPLES)


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "samples.timbrel"
    model.save(path)
    return path
