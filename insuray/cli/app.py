"""The `insuray` command. Subcommands import what they need, so that `--help` starts at once."""

import gc
import sys

import typer

from insuray.cli import data_commands, image_commands, study_commands
from insuray.errors import ClusterError, UserError

app = typer.Typer(
    help="Find out whether synthetic images help your classifier, which kind, and how many.",
    no_args_is_help=True,
    rich_markup_mode=None,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (data_commands, study_commands, image_commands):
    app.add_typer(group.commands)


def main() -> None:
    gc.set_threshold(100_000)  # Importing torch makes a million objects, none of which is garbage.
    try:
        app(prog_name="insuray")
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except ClusterError as error:
        print(f"Error: {error}\nFinished steps are kept. Repeat the command to go on.", file=sys.stderr)
        sys.exit(1)
