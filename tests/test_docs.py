"""The README and the docs hold: their code runs, their links resolve, their references are whole.

A page needs no marks. Its code runs from top to bottom in a folder of its own, where a file that
it reads is a small placeholder. What needs outside data or a cluster is checked, but not run.
"""

import ast
import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from string import Template
from typing import get_args

import pytest
import typer
from ruamel.yaml import YAML

import marlow
from marlow import api
from marlow.cli import main
from marlow.cli.app import app
from marlow.formats.yaml_file import load_yaml
from marlow.genes.model.model_file import ModelFile
from marlow.genes.model.shipped import model_path
from marlow.genes.training.self_training import self_train
from marlow.parallel.cluster_file import ClusterFile
from marlow.plugin import registry
from marlow.plugin.base import Plugin, Settings
from marlow.pretraining.plan import Plan
from marlow.runs import running
from marlow.runs.run_file import Rna, RunFile
from marlow.runs.step_file import StepFile
from placeholder_files import placeholder, write_demo

CHECKOUT = Path(__file__).parents[1]
DOCS = CHECKOUT / "docs"
READMES = ["README.md", "CHANGELOG.md", "configs/demo/README.md", "plugins/example/README.md"]
PAGES = [*(CHECKOUT / name for name in READMES), *sorted(DOCS.glob("*/*.md"))]
#: A block's file name, if the line before it is "`name`:", and then its language and its code.
BLOCK = re.compile(r"(?:^`([\w./]+)`:\n\n)?^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
OUTPUT = re.compile(r'-o (\S+)|predict\([^,]+,[^,]+, "([^"]+)"')
NEEDS_MORE = re.compile(r"^cd |--data\b|--cluster\b|\bcluster\(|\bDATA\b", re.M)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))


def commands_under(group, *words):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_under(command, *words, name)
        else:
            yield " ".join([*words, name]), command


COMMANDS = dict(commands_under(typer.main.get_command(app)))


def options_of(name):
    """Each spelling of a command's options, with the option's first."""
    return {
        spelling: each.opts[0]
        for each in COMMANDS[name].params
        for spelling in (*each.opts, *each.secondary_opts)
        if spelling.startswith("-")
    }


def split_command(words):
    """The name of the command that these words begin with, and the rest."""
    size = 2 if words[0] == "rna" else 1
    name = " ".join(words[:size])
    assert name in COMMANDS, f"there is no command `marlow {name}`"
    return name, words[size:]


def prose(page):
    return BLOCK.sub("", page.read_text())


def spans(text):
    return re.findall(r"`([^`]+)`", text)


def rows(text):
    """The cells of each table row that begins with code."""
    return [re.split(r"(?<!\\)\|", line)[1:] for line in text.splitlines() if line[:3] == "| `"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    write_demo(demo := tmp_path_factory.mktemp("configs") / "demo")
    shutil.copy(running.DEMO, demo)
    return demo


@pytest.fixture(scope="module")
def self_trained():
    """Self-training is the slowest step, so only the first `annotate` does it."""
    return []


@pytest.fixture
def folder(page, tmp_path, monkeypatch, demo, self_trained):
    """The working folder: like the checkout, and as deep in one as plugins/example is."""
    folder = tmp_path / "plugins" / "example"
    folder.mkdir(parents=True)
    if page == DOCS / "guide/plugin.md":
        shutil.copytree(CHECKOUT / "plugins/example", folder, dirs_exist_ok=True)
    for root in (tmp_path, folder):
        (root / "configs").symlink_to(demo.parent)
    monkeypatch.setattr(running, "DEMO", demo / "run.yaml")
    outputs = set()
    for file_name, _, code in BLOCK.findall(page.read_text()):
        outputs.update(filter(None, sum(OUTPUT.findall(code), ())))
        for name in re.findall(r"(?<![\w/.$-])[\w-]+(?:\.\w+)+", code):
            if (
                name not in outputs
                and not (folder / name).exists()
                and (content := placeholder(name))
            ):
                (folder / name).write_bytes(content)
        if file_name:
            (folder / file_name).parent.mkdir(exist_ok=True)
            (folder / file_name).write_text(code)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def shared(*args, **options):
        self_trained[:] = self_trained or [self_train(*args, **options)]
        return self_trained[0]

    monkeypatch.setattr("marlow_plugins.steps.models.self_train", shared)
    if (folder / "pyproject.toml").exists():
        install(folder, monkeypatch)
    yield folder
    registry._entry_points.cache_clear()


def install(folder, monkeypatch):
    """What `pip install --editable .` amounts to."""
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    record = folder / "example.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: {name}\nVersion: {version}\n".format(**project))
    entries = "".join(f"{k} = {v}\n" for k, v in project["entry-points"]["marlow"].items())
    (record / "entry_points.txt").write_text(f"[marlow]\n{entries}")
    monkeypatch.syspath_prepend(folder)
    registry._entry_points.cache_clear()


@each_page
def test_the_code_runs(page, folder, monkeypatch):
    names = {"marlow": marlow}
    for file_name, language, code in BLOCK.findall(page.read_text()):
        if language == "sh":
            follow_shell(code, monkeypatch)
        elif language == "yaml":
            check_yaml(code)
        elif language == "python" and NEEDS_MORE.search(code):
            check_calls(code)
        elif language == "python" and not file_name:
            exec(code, names)


def follow_shell(code, monkeypatch):
    variables, elsewhere = {}, False
    for line in code.replace("\\\n", " ").splitlines():
        line = Template(line).safe_substitute(variables)
        words = shlex.split(line, comments=True)
        elsewhere = elsewhere or words[:1] == ["cd"]
        match words:
            case [assignment] if "=" in assignment:
                variables.update([assignment.split("=", 1)])
            case ["python", script, *options] if script.endswith(".py"):
                source = (CHECKOUT / script).read_text()
                assert [o for o in options if o[0] == "-" and f'"{o}"' not in source] == [], line
            case ["make", target, *_]:
                assert f"\n{target}:" in (CHECKOUT / "Makefile").read_text(), line
            case _ if "marlow" in words:
                own = takewhile(lambda word: word not in "|>", words[words.index("marlow") + 1 :])
                name, rest = split_command(list(own))
                COMMANDS[name].make_context(name, rest)
                if not (elsewhere or NEEDS_MORE.search(line)):
                    run(line, words, monkeypatch)
            case ["tabix", *_] if shutil.which("tabix"):
                run(line, words, monkeypatch)


def run(line, words, monkeypatch):
    if words[0] == "marlow" and not {"|", ">"} & set(words):
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as stopped:
            main()
        assert stopped.value.code == 0, line
    elif "bgzip" not in words or shutil.which("bgzip"):
        subprocess.run(["bash", "-o", "pipefail", "-c", line], check=True)


def check_yaml(code):
    keys = set(YAML(typ="safe").load(code) or ())
    if keys == {"tools"}:
        code, keys = f"{code}alignments: block.yaml\n", {"tools", "alignments"}
    for name in re.findall(r"[\w-]+\.marlow", code):
        shutil.copy(model_path("fungi"), name)
    if keys:
        forms = [RunFile, StepFile, ModelFile, ClusterFile, Rna]
        kinds = [ModelFile] if "extends" in keys else forms
        form = max(kinds, key=lambda k: len(keys & set(k.model_fields)))
        Path("block.yaml").write_text(code)
        load_yaml("block.yaml", running._form if form is RunFile else form, data=".")


def check_calls(code):
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("marlow"), name), arguments, keywords):
                given = {each.arg: None for each in keywords}
                inspect.signature(getattr(marlow, name)).bind(*arguments, **given)


@each_page
def test_what_the_text_mentions_exists(page):
    """That includes the commands within workflows, whose arguments are templates."""
    blocks = BLOCK.findall(page.read_text())
    workflows = [code for _, language, code in blocks if language == "snakemake"]
    lines = [line for code in workflows for line in re.findall(r'marlow [^"\n]+', code)]
    for text in [*spans(prose(page)), *lines]:
        if re.match(r"marlow (?!rna$)[a-z]", text):
            name, rest = split_command(text.split()[1:])
            used = {word for word in rest if re.fullmatch(r"--?[a-z-]+", word)}
            assert used <= {*options_of(name), "--help"}, text
        if found := re.match(r"marlow\.(?!journal\b)(\w+)", text):
            assert found[1] in marlow.__all__ or find_spec(found[0]), text


@each_page
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\((docs/[^)#]+\.md)", (CHECKOUT / "README.md").read_text()))
    assert listed == {str(page.relative_to(CHECKOUT)) for page in DOCS.rglob("*.md")}


def test_the_guide_is_short():
    """Code counts too. What does not fit belongs in the reference."""
    assert sum(len(page.read_text().split()) for page in DOCS.glob("guide/*.md")) < 5000


def test_the_pages_that_the_code_names_exist():
    folders = ("core", "plugins", "scripts", "tests")
    text = "".join(file.read_text() for f in folders for file in (CHECKOUT / f).rglob("*.py"))
    named = set(re.findall(r"\bdocs/[\w/-]+\.md", text))
    assert named
    assert [name for name in named if not (CHECKOUT / name).exists()] == []


def test_the_reference_has_exactly_the_commands_and_options():
    """An option is of the commands in its row's second cell, or else of those above its table."""
    commands, options = [], set()
    for section in re.split(r"^#+ ", prose(DOCS / "reference/commands.md"), flags=re.M):
        above = [text for text in spans(section.partition("\n|")[0]) if text in COMMANDS]
        for first, second, *others in rows(section):
            words = " ".join(spans(first)).split()
            if words[0].startswith("-"):
                names = [text for text in spans(second) if text in COMMANDS] or above
            elif "`marlow." in "".join(others):
                commands += (names := [split_command(words)[0]])
            else:
                continue
            flags = [word.strip("[]") for word in words if re.match(r"\[?-", word)]
            options |= {(name, options_of(name).get(f, f)) for name in names for f in flags}
    assert sorted(commands) == sorted(COMMANDS)
    assert options == {(name, flag) for name in COMMANDS for flag in options_of(name).values()}


def test_the_reference_has_exactly_the_public_functions():
    text = prose(DOCS / "reference/commands.md") + prose(DOCS / "reference/python.md")
    named = re.findall(r"\bmarlow\.(?!journal\b)(\w+)", text)
    assert set(named) == set(marlow.__all__)


def test_the_reference_has_exactly_what_plugins_may_import():
    cells = " ".join(row[0] for row in rows(prose(DOCS / "reference/api.md")))
    assert sorted(re.findall(r"`(\w+)", cells)) == sorted(api.__all__)


def keys_of(annotation, prefix=""):
    if not (isinstance(annotation, type) and issubclass(annotation, Settings)):
        return {key for part in get_args(annotation) for key in keys_of(part, prefix)}
    fields = {} if issubclass(annotation, Plugin | Plan) else annotation.model_fields
    return {
        key
        for name, field in fields.items()
        for key in keys_of(field.annotation, f"{prefix}{name}.") or [prefix + name]
    }


def test_the_reference_has_exactly_the_keys_of_run_files():
    """A table's keys are under those that its heading names."""
    keys = set()
    text = prose(DOCS / "reference/run-files.md").partition("\n## Keys")[2].partition("\n## ")[0]
    for section in text.split("\n### "):
        parents = [f"{name}." for name in spans(section.partition("\n")[0])] or [""]
        keys |= {at + key for row in rows(section) for key in spans(row[0]) for at in parents}
    assert keys == keys_of(RunFile)
