from collections.abc import Iterator

import pytest

from research.export import to_pdf


@pytest.fixture(autouse=True, scope="package")
def no_installed_fonts() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(to_pdf, "SYSTEM_FONTS", False)
        yield
