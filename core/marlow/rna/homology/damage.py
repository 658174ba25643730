"""Finding damage in the text of a covariance model.

Infernal trusts what it reads: on a wrong link between states, or a number that is none, it ends
the process. But the links all follow from the order of the nodes, so they can be checked.
"""

import re
from collections.abc import Iterator, Mapping

#: By kind of node: the states of which a parse takes one, and its insert states.
_STATES = {
    "ROOT": (["S"], ["IL", "IR"]),
    "MATP": (["MP", "ML", "MR", "D"], ["IL", "IR"]),
    "MATL": (["ML", "D"], ["IL"]),
    "MATR": (["MR", "D"], ["IR"]),
    "BIF": (["B"], []),
    "BEGL": (["S"], []),
    "BEGR": (["S"], ["IL"]),
    "END": (["E"], []),
}
_EMISSIONS = {"MP": 16, "ML": 4, "MR": 4, "IL": 4, "IR": 4}
_COLUMNS = {"MATP": 2, "MATL": 1, "MATR": 1}
_NODE = re.compile(rf"^ *\[ ({'|'.join(_STATES)}) +(\d+) \](?: +\S+){{6}} *\n", re.MULTILINE)
#: Its kind, its number and four links, four bounds on its length, and its scores in bits.
_STATE = re.compile(r" *([A-Z]+)((?: +-?\d{1,6}){9})((?: +(?:(?:-\d\d?|\d)\.\d+|\*))*) *")
#: The header's numbers: how many a line has, and their bounds.
_NUMBERS = {
    "NULL": (4, -5, 2),
    "ELSELF": (1, -10, 0),
    "EFP7GF": (2, -1000, 1000),
    **dict.fromkeys(["PBEGIN", "PEND", "N2OMEGA", "N3OMEGA"], (1, 0, 0.99)),
    **dict.fromkeys(["WBETA", "QDBBETA1", "QDBBETA2"], (1, 1e-100, 0.5)),
}

#: A state's kind, its number and links, and how many scores it has.
_State = tuple[str, list[int], int]
#: The first node of each branch, by its fork and its own kind. Nodes count in the file's order.
_Branches = dict[tuple[int, str], int]


def check_model(header: Mapping[str, str], text: str) -> None:
    """Raise a ValueError that names the damage, if there is any."""
    for tag, (count, least, most) in _NUMBERS.items():
        values = [float(word) for word in header.get(tag, "").split()]
        if len(values) != count or not all(least <= value <= most for value in values):
            raise ValueError(f"it lacks a sound {tag} line")
    before, *parts = _NODE.split(text[: text.index("\n//") + 1])
    kinds, lines = parts[::3], "".join(parts[2::3]).splitlines()
    branches = _branches(kinds)
    if not before.rstrip().endswith("\nCM") or parts[1::3] != _node_numbers(kinds, branches):
        raise ValueError("a node is missing or out of place")
    states = list(_states(kinds, branches))
    sizes = {
        "NODES": len(kinds),
        "STATES": len(states),
        "CLEN": sum(_COLUMNS.get(kind, 0) for kind in kinds),
    }
    if len(lines) != len(states) or any(header.get(tag) != str(n) for tag, n in sizes.items()):
        raise ValueError("its lengths disagree")
    for line, (kind, links, scores) in zip(lines, states, strict=True):
        found = _STATE.fullmatch(line)
        numbers = list(map(int, found[2].split())) if found else []
        if not (
            found
            and (found[1], numbers[:5], len(found[3].split())) == (kind, links, scores)
            and 0 <= numbers[5] <= numbers[6] <= numbers[7] <= numbers[8]
        ):
            raise ValueError(f"its state {links[0]} is not sound")


def _states(kinds: list[str], branches: _Branches) -> Iterator[_State]:
    """Links are the last parent and how many there are, then the same from the first child."""
    starts = [0]
    for kind in kinds:
        starts.append(starts[-1] + sum(map(len, _STATES[kind])))
    forks = {node: fork for (fork, _), node in branches.items()}
    for node, kind in enumerate(kinds):
        start, end = starts[node : node + 2]
        split, inserts = _STATES[kind]
        for state, name in enumerate(split + inserts, start):
            if name in inserts:
                parents = [state, state - start + 1]
            elif kind == "ROOT":
                parents = [-1, 0]
            elif node in forks:
                parents = [starts[forks[node]], 1]
            else:
                parents = [start - 1, start - starts[node - 1]]
            if kind == "BIF":  # It names its two children.
                children, moves = [starts[branches[node, each]] for each in ("BEGL", "BEGR")], 0
            elif kind == "END":
                children, moves = [-1, 0], 0
            else:
                first = max(state, start + len(split))
                moves = end + len(_STATES[kinds[node + 1]][0]) - first
                children = [first, moves]
            yield name, [state, *parents, *children], moves + _EMISSIONS.get(name, 0)


def _node_numbers(kinds: list[str], branches: _Branches) -> list[str]:
    """Nodes are numbered left branch first, though the file may have the right one first."""
    numbers, waiting = [""] * len(kinds), [0]
    for number in range(len(kinds)):
        numbers[node := waiting.pop()] = str(number)
        if kinds[node] == "BIF":
            waiting += [branches[node, "BEGR"], branches[node, "BEGL"]]
        elif kinds[node] != "END":
            waiting.append(node + 1)
    return numbers


def _branches(kinds: list[str]) -> _Branches:
    waiting: list[int] = []
    branches = {}
    is_sound = kinds[:1] == ["ROOT"] and kinds.count("ROOT") == 1 and kinds[-1] == "END"
    for node, kind in enumerate(kinds[1:], 1):
        begins = kind in ("BEGL", "BEGR")
        is_sound &= begins == (kinds[node - 1] in ("BIF", "END"))
        if begins and waiting:
            branches[waiting.pop(), kind] = node
        elif begins:
            is_sound = False
        elif kind == "BIF":
            waiting += [node, node]
    if not is_sound or len(branches) != 2 * kinds.count("BIF"):
        raise ValueError("its nodes form no tree")
    return branches
