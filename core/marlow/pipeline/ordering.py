"""The order of a run's steps."""

from collections.abc import Collection, Sequence

from marlow.errors import MarlowError
from marlow.pipeline.step import Task


def in_order(tasks: Sequence[Task], given: Collection[str]) -> list[Task]:
    """Each value is made, then changed, then read. Otherwise the order is as listed."""
    makers = dict.fromkeys(given, "the run file")
    for task in tasks:
        for name in set(task.gives).difference(task.needs):
            if name in makers:
                raise MarlowError(
                    f"both {makers[name]} and the step '{task.name}' give '{name}'; "
                    "a step that changes it must also need it"
                )
            makers[name] = f"the step '{task.name}'"
    for task in tasks:
        if missing := [name for name in task.needs if name not in makers]:
            raise MarlowError(f"the step '{task.name}' needs '{missing[0]}', which no step gives")

    place = {task: index for index, task in enumerate(tasks)}
    givers: dict[str, list[Task]] = {}
    for task in tasks:
        for name in task.gives:
            givers.setdefault(name, []).append(task)
    done: dict[Task, None] = {}

    def add(task: Task, waiting: list[Task]) -> None:
        if task in waiting:
            names = ", ".join(each.name for each in waiting[waiting.index(task) :])
            raise MarlowError(f"these steps wait for each other: {names}")
        if task in done:
            return
        for name in (*task.needs, *task.uses):
            for other in givers.get(name, ()):
                both_change = name in task.gives and name in other.needs
                if not both_change or place[other] < place[task]:
                    add(other, [*waiting, task])
        done[task] = None

    for task in tasks:
        add(task, [])
    return list(done)
