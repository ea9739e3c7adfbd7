"""The `mouselab` command."""

from importlib import import_module
from typing import Any

import click

from app.errors import UserError

# Each command's module is imported only when it is asked for, so `serve` never loads the modelling stack.
COMMAND_MODULES = {
    "import": "analyze",
    "analyze": "analyze",
    "strategies": "strategies",
    "fit": "fit",
    "compare": "compare",
    "recover": "compare",
    "serve": "serve",
    "study": "study",
    "user": "accounts",
    "token": "accounts",
    "export": "export",
    "simulate": "simulate",
    "backup": "backup",
    "restore": "backup",
    "solve": "solve",
    "bonuses": "bonuses",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMAND_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMAND_MODULES:
            return None
        members = vars(import_module(f"app.cli.{COMMAND_MODULES[cmd_name]}")).values()
        return next(found for found in members if isinstance(found, click.Command) and found.name == cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}") from error


@click.group(cls=LazyGroup)
@click.version_option(package_name="mouselab-server")
def main() -> None:
    """Run Mouselab-MDP planning studies online, and analyse them."""
