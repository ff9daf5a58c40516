"""A spreadsheet program runs a cell that starts like a formula, and tools write the web's text into cells."""

import re

# Negative numbers and amounts stay as they are.
_FORMULA = re.compile(rb'(?:^(?:\xef\xbb\xbf)?|(?<=[,;\t\r]))"? *(?=[=@]|[-+][^,;\t\r\n(|!]{0,200}[(|!])', re.M)


def defused(path: str, data: bytes) -> bytes:
    """A CSV or TSV file with an apostrophe before each such cell. Any other file as it is."""
    return _FORMULA.sub(rb"\g<0>'", data) if path.lower().endswith((".csv", ".tsv")) else data
