import sys
from typing import Annotated

import pytest

from marlow.errors import MarlowError
from marlow.evaluation.evaluator import Evaluator
from marlow.formats.yaml_file import load_yaml
from marlow.plugin import registry
from marlow.plugin.base import Settings

COUNTER = '''
from marlow.api import Evaluator, hookimpl

class Counter(Evaluator):
    """Counts things.

    More that a listing leaves out."""
    name = "counter"
    minimum: int = 3

    def evaluate(self, results):
        return None

@hookimpl
def marlow_evaluators():
    return [Counter]
'''


class Panel(Settings):
    evaluators: list[Annotated[Evaluator, registry.choose(Evaluator)]]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out a one-module package with an entry point, as pip would."""
    names = []

    def install(name, source):
        names.append(name)
        (tmp_path / f"{name}.py").write_text(source)
        info = tmp_path / f"{name}-2.5.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 2.5\n")
        (info / "entry_points.txt").write_text(f"[marlow]\n{name} = {name}\n")
        monkeypatch.syspath_prepend(tmp_path)
        registry._entry_points.cache_clear()
        registry._load.cache_clear()

    yield install
    registry._entry_points.cache_clear()
    for name in names:
        sys.modules.pop(name, None)


def test_an_installed_package_adds_a_plugin(install):
    install("extra", COUNTER)
    plugin = registry.create(Evaluator, "counter", minimum=7)
    assert plugin.minimum == 7
    assert registry.version_of(plugin) == "extra 2.5"
    described = registry.PluginInfo(
        "evaluator", "counter", "extra 2.5", "Counts things.", {"minimum": 3}
    )
    assert described in registry.list_plugins().plugins


def test_built_ins_cover_every_kind():
    listing = registry.list_plugins()
    assert {plugin.kind for plugin in listing.plugins} == set(registry._HOOKS)
    assert listing.problems == []


def test_a_built_in_imports_no_other_package(install):
    install("extra", COUNTER)
    assert registry.version_of(registry.create(Evaluator, "burset-guigo")).startswith("marlow ")
    assert "extra" not in sys.modules


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import not_there", "No module named 'not_there'"),
        ("raise SystemExit('no licence')", "no licence"),
        (COUNTER.replace("marlow_evaluators", "marlow_evaluator"), "unknown hook"),
        (COUNTER.replace("marlow_evaluators", "marlow_features"), "kind 'feature'"),
        (COUNTER.replace('name = "counter"', ""), "Counter has no name"),
    ],
    ids=["import", "exit", "hook", "kind", "name"],
)
def test_a_broken_package_is_named_and_stops_only_its_users(install, source, cause):
    install("broken", source)
    install("extra", COUNTER)
    assert registry.create(Evaluator, "counter").minimum == 3
    with pytest.raises(MarlowError, match=rf"(?s)unknown evaluator 'its-own'.*broken 2.5.*{cause}"):
        registry.create(Evaluator, "its-own")
    [problem] = registry.list_plugins().problems
    assert cause in problem


def test_a_name_from_two_packages_is_not_guessed(install):
    install("one", COUNTER)
    install("two", COUNTER)
    with pytest.raises(MarlowError, match=r"both one 2\.5 and two 2\.5"):
        registry.create(Evaluator, "counter")


def test_create_offers_the_nearest_option(install):
    install("extra", COUNTER)
    with pytest.raises(MarlowError, match="unknown option 'minimun'; did you mean 'minimum'"):
        registry.create(Evaluator, "counter", minimun=1)


def test_each_way_of_choosing_survives_json(install):
    install("extra", COUNTER)
    made = registry.create(Evaluator, "counter", minimum=9)
    panel = Panel(evaluators=["counter", {"counter": None}, {"counter": {"minimum": 5}}, made])
    assert panel.model_dump()["evaluators"] == [{"counter": {"minimum": n}} for n in (3, 3, 5, 9)]
    assert Panel.model_validate_json(panel.model_dump_json()) == panel


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("conter", "line 3: .*unknown evaluator 'conter'; did you mean 'counter'"),
        ("counter:\n      minimun: 1", "line 4: .*option 'minimun'; did you mean 'minimum'"),
        ("counter:\n      minimum: many", "line 4: evaluators.counter.minimum: .*not 'many'"),
        ("counter:\n    minimum: 1", "line 3: .*expected one evaluator"),
        ("counter: 4", "line 3: .*expected lines of 'key: value', not 4"),
    ],
)
def test_yaml_mistakes_get_their_line(install, tmp_path, entry, message):
    install("extra", COUNTER)
    (tmp_path / "panel.yaml").write_text(f"evaluators:\n  - counter\n  - {entry}\n")
    with pytest.raises(MarlowError, match=rf"panel\.yaml, {message}"):
        load_yaml(tmp_path / "panel.yaml", Panel)
