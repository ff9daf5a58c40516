"""The commands that set an installation up, and show what is wrong with it."""

from typing import Annotated

import typer

from research.cli.options import AsJson

app = typer.Typer()


@app.command()
def setup() -> None:
    """Choose a model and a search provider, store their keys privately, and try them."""
    from research.cli.setup import set_up

    if not set_up():
        raise typer.Exit(1)


@app.command()
def doctor(
    download: Annotated[bool, typer.Option("--download", help="Fetch the embedded model if it is in use.")] = False,
) -> None:
    """Try every model, key and search provider, the database, the index and the disk."""
    from research.cli.doctor import examine
    from research.diagnosis.parts import part_checks
    from research.diagnosis.services import service_checks
    from research.settings import load_settings

    settings = load_settings()
    if not examine(settings, [*service_checks(settings, download), *part_checks(settings)]):
        raise typer.Exit(1)


@app.command()
def logs(
    count: Annotated[int, typer.Option("--lines", "-n", min=0, max=10**9, help="How many of the latest.")] = 50,
    run: Annotated[str, typer.Option(metavar="ID", help="Only this run's. The start of its id will do.")] = "",
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep showing new ones.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show recent log records."""
    from research.cli.log_view import show_logs
    from research.logs import log_file
    from research.settings import load_settings

    show_logs(log_file(load_settings().research_data_dir), count, run, as_json, follow)
