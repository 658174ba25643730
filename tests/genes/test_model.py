import io
import json
import zipfile

import numpy as np
import pytest

from marlow.errors import MarlowError
from marlow.genes.model import Model
from synthetic import predicted, synthetic_genome


@pytest.fixture
def path(small_model, tmp_path):
    small_model.save(tmp_path / "model.zip")
    return tmp_path / "model.zip"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, content)


def test_a_loaded_model_is_the_same(small_model, path, tmp_path):
    loaded, (genome, _) = Model.load(path), synthetic_genome(1, 10)
    assert predicted(genome, loaded) == predicted(genome, small_model) != []
    loaded.save(tmp_path / "again.zip")
    assert (tmp_path / "again.zip").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_truncated_archive_is_refused(path, share):
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(MarlowError, match=r"model\.zip.*damaged"):
        Model.load(path)


def test_a_damaged_byte_is_refused_or_harmless(small_model, path):
    def arrays(model):
        return {(k, n): a.tobytes() for k, v in model.learned.items() for n, a in v.items()}

    content = path.read_bytes()
    # The directory at the end has no checksum.
    for at in [*range(0, len(content), 9973), *range(len(content) - 220, len(content))]:
        path.write_bytes(content[:at] + bytes([content[at] ^ 0x41]) + content[at + 1 :])
        try:
            loaded = Model.load(path)
        except MarlowError:
            continue
        assert arrays(loaded).keys() == arrays(small_model).keys(), at - len(content)
        assert (loaded.weights, arrays(loaded)) == (small_model.weights, arrays(small_model))


@pytest.mark.parametrize(
    ("change", "cause"), [({"format": 2}, "newer version"), ({"weights": 3}, "weights")]
)
def test_a_wrong_manifest_is_refused(path, change, cause):
    rewrite(path, "model.json", lambda text: json.dumps(json.loads(text) | change))
    with pytest.raises(MarlowError, match=cause):
        Model.load(path)


def test_pickled_and_short_arrays_are_refused(path):
    np.save(pickled := io.BytesIO(), np.array([{}], object))
    for change in [lambda content: content[:-4], lambda _: pickled.getvalue()]:
        rewrite(path, "reference/scores.npy", change)
        with pytest.raises(MarlowError, match="damaged"):
            Model.load(path)
