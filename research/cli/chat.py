"""`research chat`: a conversation at the terminal, or one line a turn from a pipe."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from research.cli import terminal
from research.connection import Connection
from research.errors import NotFoundError, ResearchError

HELP = "`new` starts another conversation, `clear` also deletes this one, and `exit` leaves. Ctrl-C stops an answer."


def _typed() -> Iterator[str]:
    with suppress(ImportError):  # Windows has none, and its console edits lines by itself
        import_module("readline")
    terminal.note(f"Ask a question. {HELP}")
    while True:
        try:
            line = input("\n> ")
        except KeyboardInterrupt:
            terminal.note("\nType `exit`, or press Ctrl-D, to leave.")
        except EOFError:
            return
        else:
            yield line


def converse(assistant: Connection, **options: Any) -> bool:
    """Return whether all went well. At a terminal, the user has seen each failure and gone on."""
    is_typed, failed = sys.stdin.isatty(), False
    conversation = model = None
    for line in filter(None, map(str.strip, _typed() if is_typed else sys.stdin)):
        try:
            match line.lstrip("\ufeff").removeprefix("/").casefold():
                case "exit" | "quit":
                    break
                case "help" | "?":
                    terminal.note(HELP)
                case "new":
                    conversation = None
                    terminal.note("This is a new conversation.")
                case "clear":
                    if conversation:
                        with suppress(NotFoundError):  # it was deleted on the page
                            assistant.delete_conversation(conversation)
                    conversation = None
                    terminal.note("The conversation is cleared.")
                case _:
                    events = assistant.ask(line, terminal.approve, conversation=conversation, **options)
                    result = terminal.follow(events)
                    if result.model != model:
                        terminal.note(f"Model: {result.model}")
                    conversation, model = result.conversation, result.model
                    if result.answer:
                        terminal.show_result(result)
                    if failure := terminal.failure(result):
                        raise ResearchError(failure)
        except KeyboardInterrupt:
            if not is_typed:
                raise
            terminal.note("\nStopped.")
        except ResearchError as error:
            failed = True
            terminal.note(str(error), "red")
    return is_typed or not failed
