"""The command that connects Gmail."""

from pathlib import Path
from typing import Annotated

import typer

from research.errors import BadInputError

app = typer.Typer()


@app.command()
def gmail(
    client_secret: Annotated[
        Path | None, typer.Argument(metavar="CLIENT_SECRET.json", help="The file of a desktop OAuth client.")
    ] = None,
    send_only: Annotated[bool, typer.Option("--send-only", help="Ask for no permission to read.")] = False,
    read_only: Annotated[bool, typer.Option("--read-only", help="Ask for no permission to send.")] = False,
    disconnect: Annotated[bool, typer.Option("--disconnect", help="Revoke the permission and delete it.")] = False,
    browser: Annotated[bool, typer.Option(help="With --no-browser, only print the address to open.")] = True,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Where the browser returns. Default: any.")] = 0,
) -> None:
    """Connect Gmail, so that the assistant can read your mail, and send mail that you approve."""
    from research.cli import terminal
    from research.settings import load_settings
    from research.storage.folder import DataFolder
    from research.web.gmail_grant import FILE, READ, SEND, Grant, ask_for_grant

    if bool(client_secret) == disconnect:
        raise BadInputError("Give either an OAuth client's file or --disconnect.")
    if send_only and read_only:
        raise BadInputError("Give one of --send-only and --read-only, or neither for both permissions.")
    folder = DataFolder(load_settings()).path
    if client_secret:
        scopes = [SEND] if send_only else [READ] if read_only else [READ, SEND]
        granted = ask_for_grant(client_secret, scopes, port, browser)
        granted.store(folder)
        abilities = " and ".join({READ: "reading", SEND: "sending"}[scope] for scope in granted.scopes)
        terminal.say(f"Gmail is connected for {abilities}.")
        return
    grant = Grant.stored(folder)
    (folder / FILE).unlink(missing_ok=True)
    terminal.say("Gmail is disconnected." if grant else "Gmail was not connected.")
    if grant and not grant.revoke():
        terminal.note("Google did not confirm it. Remove the app at https://myaccount.google.com/connections.")
