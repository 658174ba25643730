from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

import marlow

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.fixture(scope="module")
def validators():
    return {file: Draft202012Validator(marlow.json_schema(file)) for file in ("model", "run")}


@pytest.mark.parametrize(("file", "pattern"), [("model", "*.yaml"), ("run", "*/*.yaml")])
def test_the_shipped_files_fit(validators, file, pattern):
    Draft202012Validator.check_schema(validators[file].schema)
    paths = [path for path in CONFIGS.glob(pattern) if path.parent.name != "pretraining"]
    assert paths
    for path in paths:
        validators[file].validate(YAML(typ="safe").load(path))


@pytest.mark.parametrize(
    ("evaluators", "valid"),
    [
        ("error-kinds", True),
        ([{"error-kinds": None}], True),
        ([{"error-kinds": {"micro_exon": 20}}], True),
        ([{"error-kinds": {"micro_exon": "few"}}], False),
        ([{"error-kinds": {"micro": 20}}], False),
        (["zrnafold"], False),
    ],
)
def test_plugins_and_their_options_are_checked(validators, evaluators, valid):
    assert validators["run"].is_valid({"evaluators": evaluators}) == valid
