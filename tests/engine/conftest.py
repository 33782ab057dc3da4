import pytest

from helpers.rig import Rig


@pytest.fixture
def rig(tmp_path):
    return lambda *sections, **options: Rig(tmp_path, *sections, **options)
