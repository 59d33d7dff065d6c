from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The public data sets, which are kept beside the repository and not in it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder
