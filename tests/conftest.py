import pytest

from marlow.genes.model_file import load_model_file
from marlow.genes.training import train_on
from synthetic import synthetic_genome


@pytest.fixture(scope="session")
def small_model():
    """`conrad-c`, trained on a synthetic genome."""
    return train_on(*synthetic_genome(0, 80), load_model_file("conrad-c"), threads=1)


@pytest.fixture(scope="session")
def default_model():
    """The default model file, trained on a synthetic genome."""
    return train_on(*synthetic_genome(0, 80), load_model_file("default"), threads=1)
