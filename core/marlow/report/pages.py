"""Filling in a template. A page is passed on to others, so it names files without their folders."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath

from marlow.report.cells import Estimate, format_cell
from marlow.report.charts import draw
from marlow.report.structures import lay_out

#: A path begins a word. This keeps "LTR/Gypsy" and "</b>" whole.
_BEGINNING = r"""(?<![^\s'"(=])"""
_ANY_FOLDER = r"/(?:[^/\s]+/)+"


def render(template: str, paths: Iterable[Path] = (), **values: object) -> str:
    """`paths` are the files and folders that its text may name."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    shortened = _shortener(paths)

    def shown(value: object) -> object:
        is_text = isinstance(value, str | PurePath) and not hasattr(value, "__html__")
        return shortened(str(value)) if is_text else value

    templates = Environment(
        loader=PackageLoader("marlow.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=shown,
    )
    templates.filters.update(format_cell=format_cell, draw=draw)
    templates.globals["lay_out"] = lay_out
    templates.tests["estimate"] = lambda cell: isinstance(cell, Estimate)
    return templates.get_template(template).render({"explorer": None} | values)


def _shortener(paths: Iterable[Path]) -> Callable[[str], str]:
    """An absolute path keeps only as many of its last parts as tell it from the others."""
    known = {path.absolute() for path in paths}
    endings = Counter(path.parts[-n:] for path in known for n in range(1, len(path.parts)))
    short = {}
    for path in known:
        own = (path.parts[-n:] for n in range(1, len(path.parts)))
        ending = next((each for each in own if endings[each] == 1), path.parts[1:])
        short[str(path)] = "/".join(ending)
    short.pop("/", None)
    choices = [*map(re.escape, sorted(short, key=len, reverse=True)), _ANY_FOLDER]
    pattern = re.compile(f"{_BEGINNING}(?:{'|'.join(choices)})")
    return lambda text: pattern.sub(lambda found: short.get(found[0], ""), text)
