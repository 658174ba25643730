from typing import Literal

import pytest

from marlow.errors import MarlowError
from marlow.formats.yaml_file import MAX_CHARACTERS, load_yaml
from marlow.genes.model.model_file import load_model_file
from marlow.plugin.base import Settings


class Step(Settings):
    length: int
    strand: Literal["forward", "reverse"] = "forward"


class Plan(Settings):
    title: str = ""
    steps: tuple[Step, ...] = ()
    spare: dict[str, Step] | None = None


CLEAN = "title: no\nsteps:\n  - length: 3\n  - length: 4\n    strand: reverse\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "plan.yaml").write_bytes(text.encode())
        return load_yaml(tmp_path / "plan.yaml", Plan)

    return load


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("3", "03").replace("4", "4e0"),
        f"# A comment\n---\n{CLEAN}\n\n",
        "title: no\nsteps: [&a {length: 3}, {<<: *a, length: 4, strand: reverse}]",
    ],
)
def test_ordinary_spellings_agree(load, text):
    assert load(text) == Plan(title="no", steps=(Step(length=3), Step(length=4, strand="reverse")))


@pytest.mark.parametrize("text", ["012", "2024-01-05", "12:00:00", "data\\test.fa"])
def test_text_stays_as_typed(load, text):
    assert load(f"title: {text}").title == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("steps", "stepps"), "line 2: .*did you mean 'steps'"),
        (CLEAN.replace("length: 4", "lenght: 4"), "line 4: .*did you mean 'length'"),
        (CLEAN.replace("reverse", "revers"), "line 5: .*did you mean 'reverse'"),
        (CLEAN + "spare:\n  x:\n    lenth: 1\n", "line 8: .*did you mean 'length'"),
        (CLEAN.replace("length: 3", "strand: forward"), "line 3: steps.length: .* is required"),
        (CLEAN.replace("3", "three"), "line 3: .*integer.*not 'three'"),
        (CLEAN + "title: again\n", "line 6: the key 'title' is already set on line 1"),
        (CLEAN.replace("  - length: 3", "\t- length: 3"), "line 3: .*spaces, not tabs"),
        (CLEAN + "---\n" + CLEAN, "line 6: .*single document"),
        ("steps: 3", "line 1: steps: expected a list"),
        ("- title", "line 1: expected lines of 'key: value'"),
        ("title: !!python/name:len", "line 1: invalid YAML"),
        ("title: !!int many", "invalid YAML"),
        ("title: \u201cmy plan\u201d", "line 1: .*straight quotes"),
        ('title: "data\\test.fa"', "line 1: .*backslash"),
        ('title: "C:\\Users"', "line 1: .*backslash"),
        ("title: \a", "invalid YAML"),
        ("[a]: b", "line 1: a key must be a plain name"),
        ("# nothing\n", "empty"),
        pytest.param(BOMB, "aliases written out", id="alias bomb"),
        ("steps: &a [*a]", "aliases written out"),
        pytest.param("- " * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * (MAX_CHARACTERS + 1), "characters", id="huge"),
    ],
)
def test_mistakes_name_file_line_and_cause(load, text, message):
    with pytest.raises(MarlowError, match=rf"plan\.yaml.*{message}"):
        load(text)


def test_a_path_that_the_system_refuses_is_blamed_on_the_file(tmp_path):
    (tmp_path / "model.yaml").write_text("extends: " + "x" * 300)
    with pytest.raises(MarlowError, match=r"model\.yaml: .*too long"):
        load_model_file(tmp_path / "model.yaml")
