"""Trees in Newick."""

import io
from collections import Counter
from typing import NamedTuple

from marlow.errors import file_error
from marlow.formats.files import FilePath, read_text


class Tree(NamedTuple):
    """The shape of an unrooted tree. Its nodes are numbers."""

    branches: tuple[tuple[int, int], ...]
    leaves: dict[str, int]


def read_tree(path: FilePath) -> Tree:
    """The one tree of a file. Branch lengths are left out, since Marlow fits its own."""
    from Bio.Phylo import NewickIO

    with read_text(path) as stream:
        text = stream.read()
    try:
        trees = list(NewickIO.parse(io.StringIO(text)))
    except (NewickIO.NewickError, ValueError) as error:
        raise file_error(path, None, f"not a tree in Newick: {error}") from error
    if len(trees) != 1 or not trees[0].root.clades:
        raise file_error(path, None, "expected one tree in Newick, such as ((a,b),c);")
    nodes, branches = [trees[0].root], []
    for number, node in enumerate(nodes):
        for child in node.clades:
            branches.append((number, len(nodes)))
            nodes.append(child)
    leaves = [(node.name, number) for number, node in enumerate(nodes) if not node.clades]
    for name, count in Counter(name for name, _ in leaves).items():
        if not name or count > 1:
            cause = f"'{name}' is in the tree twice" if name else "a leaf has no name"
            raise file_error(path, None, cause)
    return Tree(tuple(branches), dict(leaves))
