"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer


class Mode(StrEnum):
    auto = "auto"
    quick = "quick"
    deep = "deep"


ModeOption = Annotated[
    Mode, typer.Option(help="quick searches at most once; auto lets the agent choose; deep writes a report.")
]
Web = Annotated[
    bool | None,
    typer.Option(
        "--web/--no-web",
        help="With --no-web, no tool reaches the network. Default: on, except with --tag or attachments.",
    ),
]
Model = Annotated[
    str | None, typer.Option(metavar="PROVIDER[:NAME]", help="One of the models that are set up. Default: the first.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Sites = Annotated[list[str] | None, typer.Option("--site", help="Use only this site. May be repeated.")]
Excluded = Annotated[list[str] | None, typer.Option("--exclude-site", help="Never use this site. May be repeated.")]
Since = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Published on or after this day.")]
Until = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Published on or before this day.")]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", help="Use only stored sources with this tag. May be repeated.")
]
