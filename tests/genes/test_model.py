import io
import json
import zipfile

import numpy as np
import pytest

from marlow.errors import MarlowError
from marlow.genes.model.archive import write_archive
from marlow.genes.model.trained import Model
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
    ("change", "cause"), [({"format": 99}, "newer version"), ({"weights": 3}, "weights")]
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


def saved_array(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def header(shape):
    fields = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), fields)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        header((10**12, 10**12)),
        header((10**12, 0)),
        saved_array(np.full((5, 257), np.nan)),
        saved_array(np.zeros((5, 0), np.float32)),
        saved_array(np.zeros(3)),
        saved_array(np.array([["text"]] * 5)),
    ],
    ids=["huge", "endless", "NaN", "empty", "flat", "text"],
)
def test_arrays_that_a_feature_cannot_use_are_refused(path, content):
    rewrite(path, "reference/scores.npy", lambda _: content)
    with pytest.raises(MarlowError, match=r"model\.zip.*damaged"):
        Model.load(path)


@pytest.mark.parametrize(
    ("feature", "cause"),
    [
        ({"reference": {"order": 30}}, "order"),
        ({"external": {"command": ["x"]}}, "unknown feature"),
    ],
)
def test_its_model_file_cannot_ask_for_a_giant_table_or_a_program(path, feature, cause):
    def change(text):
        manifest = json.loads(text)
        manifest["config"]["features"] = [feature]
        return json.dumps(manifest)

    rewrite(path, "model.json", change)
    with pytest.raises(MarlowError, match=cause):
        Model.load(path)


@pytest.mark.parametrize(
    ("size", "count", "cause"),
    [(10**12, 0, "250 MB"), (10**8, 0, "10 MB of JSON"), (9, 0, "damaged"), (9, 10**4, "files")],
)
def test_oversized_and_lying_archives_are_refused(tmp_path, size, count, cause):
    with zipfile.ZipFile(tmp_path / "bomb", "w") as archive:
        archive.writestr("model.json", b" " * 10**6, zipfile.ZIP_DEFLATED)
        archive.getinfo("model.json").file_size = size
        for number in range(count):
            archive.writestr(str(number), b"")
    with pytest.raises(MarlowError, match=cause):
        Model.load(tmp_path / "bomb")


def test_what_could_not_be_loaded_is_not_saved(tmp_path):
    with pytest.raises(MarlowError, match=r"'mine' cannot be saved: 'odds' .* NaN"):
        write_archive(tmp_path / "m", "{}", {"mine": {"odds": np.array([1, np.nan])}})
    assert not (tmp_path / "m").exists()
