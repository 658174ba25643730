"""A command's `--help`."""

from typing import Any

from typer.core import TyperCommand


class PlainCommand(TyperCommand):
    """Shows arguments as the docs write them, without Typer's braces, types and ranges."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(str(each.metavar) for each in self.params if _is_argument(each))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        every: list[Any] = self.get_params(ctx)
        arguments = [(each.metavar, each.help) for each in every if _is_argument(each)]
        options = [
            (each.get_help_record(ctx)[0], each.help + _note(each))
            for each in every
            if not _is_argument(each)
        ]
        for title, rows in [("Arguments", arguments), ("Options", options)]:
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")


def _note(option: Any) -> str:
    if option.required:
        return "  [required]"
    return "" if option.is_flag or option.default is None else f"  [default: {option.default}]"
