"""Trees in Newick."""

import io
import re
from collections import Counter
from typing import NamedTuple

from marlow.errors import file_error
from marlow.formats.files import FilePath, read_text

MAX_CHARACTERS = 1_000_000
#: Features walk a tree by recursion.
MAX_DEPTH = 200


class Tree(NamedTuple):
    """The shape of an unrooted tree. Its nodes are numbers."""

    branches: tuple[tuple[int, int], ...]
    leaves: dict[str, int]


def read_tree(path: FilePath) -> Tree:
    """The one tree of a file. Branch lengths are left out, since Marlow fits its own."""
    from Bio.Phylo import NewickIO

    with read_text(path) as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise file_error(path, None, f"over {MAX_CHARACTERS:,} characters; is this a Newick file?")
    # Biopython would skip these signs silently, or search without end for a comment's close.
    text = re.sub(r"\[[^\[\]]*\]", lambda comment: "\n" * comment[0].count("\n"), text)
    if stray := re.search(r'[\[\]\\"\u2018\u2019\u201c\u201d]', text):
        cause = f"not a tree in Newick: a stray {stray[0]}; a name is bare or in 'straight quotes'"
        raise file_error(path, 1 + text.count("\n", 0, stray.start()), cause)
    try:
        trees = list(NewickIO.parse(io.StringIO(text)))
    except (NewickIO.NewickError, ValueError) as error:
        raise file_error(path, None, f"not a tree in Newick: {error}") from error
    if len(trees) != 1 or not trees[0].root.clades:
        raise file_error(path, None, "expected one tree in Newick, such as ((a,b),c);")
    nodes, depths, branches = [trees[0].root], [0], []
    for number, node in enumerate(nodes):  # Grows as it is read.
        if depths[number] > MAX_DEPTH:
            raise file_error(path, None, f"the tree is nested over {MAX_DEPTH} deep; prune it")
        for child in node.clades:
            branches.append((number, len(nodes)))
            nodes.append(child)
            depths.append(depths[number] + 1)
    leaves = [(node.name, number) for number, node in enumerate(nodes) if not node.clades]
    for name, count in Counter(name for name, _ in leaves).items():
        if not name or count > 1:
            cause = f"'{name}' is in the tree twice" if name else "a leaf has no name"
            raise file_error(path, None, cause)
    return Tree(tuple(branches), dict(leaves))
