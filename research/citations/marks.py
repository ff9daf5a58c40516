"""Citation marks such as [1]: the forms that models write, and the one form that answers keep."""

import re
from collections.abc import Callable, Collection, Iterable

from research.citations.markdown import masked, rewrite

MARK = r"\[[1-9]\d{0,2}\]"
_MARKS = re.compile(rf"(?>(?:{MARK})+)")
_NUMBER = r"(?:(?:source|passage|ref)s?:? ?|\^)?[1-9]\d{0,2}"
_LIST = rf"{_NUMBER}(?: ?(?:[,;–—-]|,? ?and) ?{_NUMBER}){{0,30}}"
_GROUP = (
    rf"(?:\[\[{_LIST}\]\]|\\?\[ ?{_LIST} ?\\?\]|【{_LIST}】"
    r"|【[^【】\n]{0,40}†[^【】\n]{0,80}】|\[\d{1,3}†[^\[\]\n]{0,80}\]|(?<![\w\]])\[0\])"
)
_RUN = rf"{_GROUP}(?>(?:[,;]? ?{_GROUP})*)"
_WRITTEN = re.compile(rf"\((?:(?:see|sources?:?) )?{_RUN}\)|{_RUN}", re.IGNORECASE)
_RANGE = re.compile(r"(\d+)(?: ?[–—-] ?(\d+))?")


def marks(numbers: Iterable[int]) -> str:
    return "".join(f"[{number}]" for number in dict.fromkeys(numbers))


def normalise_marks(text: str, known: Collection[int]) -> str:
    """Write every mark as `[1][2]`, and remove those that name nothing."""

    def resolve(written: re.Match[str]) -> str:
        # A number before a dagger counts another tool's results, not these passages.
        groups = [group for group in re.findall(_GROUP, written[0], re.IGNORECASE) if "†" not in group]
        ranges = [(int(first), int(last or first)) for first, last in _RANGE.findall(" , ".join(groups))]
        return marks(number for first, last in ranges for number in sorted(known) if first <= number <= last)

    return rewrite(_WRITTEN, resolve, text)


def without_marks(text: str) -> str:
    return rewrite(_WRITTEN, lambda _: "", text)


def cited(text: str) -> list[int]:
    """The numbers in normalised text, in order of first citation."""
    return list(dict.fromkeys(int(mark[1:-1]) for mark in re.findall(MARK, masked(text))))


def change_marks(text: str, change: Callable[[list[int]], Iterable[int]]) -> str:
    """Replace the numbers in each run of normalised marks."""
    return rewrite(_MARKS, lambda run: marks(change([int(n) for n in re.findall(r"\d+", run[0])])), text)
