"""Putting pydantic's complaints about settings into a user's words."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel, ValidationError

from marlow.errors import unknown_name


class Problem(NamedTuple):
    """What is wrong, and the keys and list positions that lead to it."""

    location: tuple[str | int, ...]
    cause: str

    def __str__(self) -> str:
        keys = ".".join(key for key in self.location if isinstance(key, str) and key != "[key]")
        return f"{keys}: {self.cause}" if keys else self.cause


def first_problem(error: ValidationError, schema: type[BaseModel], key: str = "key") -> Problem:
    """The complaint to mend first. `key` is what to call a field of the schema."""
    # A misspelt key also leaves the right one missing, and the misspelling is the cause.
    detail = min(error.errors(), key=lambda detail: detail["type"] == "missing")
    location, value = detail["loc"], detail["input"]
    match detail["type"]:
        case "extra_forbidden":
            valid = _fields(_types_at(schema, location[:-1]))
            return Problem(location, unknown_name(key, str(location[-1]), valid))
        case "literal_error" if choices := _choices(_types_at(schema, location)):
            return Problem(location, unknown_name("value", str(value), choices))
        case "missing" if isinstance(location[-1], int):
            return Problem(location, "this list is too short")
        case "string_type" if isinstance(value, int | float):
            return Problem(location, f"should be text: put {value} in quotes")
        case "missing":
            return Problem(location, f"this {key} is required")
        case "value_error":
            return Problem(location, str(detail["ctx"]["error"]))
        case "model_type" | "dict_type":
            cause = "expected lines of 'key: value'"
        case "list_type" | "tuple_type":
            cause = "expected a list, such as [first, second]"
        case "path_type":
            cause = "expected the name of a file"
        case _:
            cause = detail["msg"].replace("Input should", "should")
    if value is None:
        return Problem(location, f"{cause}, but it is empty")
    if isinstance(value, str | int | float):
        return Problem(location, f"{cause}, not {value!r:.60}")
    return Problem(location, cause)


def located_under(location: tuple[str | int, ...], cause: str) -> ValidationError:
    """An error that pydantic files under these keys, so that it gets their line."""
    return ValidationError.from_exception_data(
        "options",
        [{"type": "value_error", "loc": location, "input": None, "ctx": {"error": cause}}],
    )


def _types_at(schema: type[BaseModel], location: tuple[str | int, ...]) -> list[Any]:
    """The types allowed at a location, with containers and unions opened."""
    types: list[Any] = [schema]
    for key in location:
        fields = _fields(types)
        if key in fields:  # Otherwise a list position, or a key of a free mapping.
            types = list(_nested_types(fields[str(key)]))
    return types


def _nested_types(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _nested_types(argument)


def _fields(types: list[Any]) -> dict[str, Any]:
    return {
        field.alias or name: field.annotation
        for model in types
        if isinstance(model, type) and issubclass(model, BaseModel)
        for name, field in model.model_fields.items()
    }


def _choices(types: list[Any]) -> list[str]:
    return [str(value) for each in types if get_origin(each) is Literal for value in get_args(each)]
