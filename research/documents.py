"""What a reader makes of a page or a file."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Section:
    """Markdown, with a blank line between blocks. `location` is what a citation names, such as "p. 4"."""

    text: str
    location: str | None = None


@dataclass(frozen=True)
class Document:
    title: str
    sections: tuple[Section, ...]
    published_at: date | None = None
    authors: tuple[str, ...] = ()
    links: tuple[str, ...] = ()  # absolute http(s) addresses
    warnings: tuple[str, ...] = ()  # a sentence for each thing that was left out

    @property
    def text(self) -> str:
        return "\n\n".join(section.text for section in self.sections)
