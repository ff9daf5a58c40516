"""Chooses among places of one name by what follows it, as in "Paris, Texas" or "Portland, OR"."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from research.web.characters import one_line

# The postal abbreviations of the US, Canada and Australia, and the names of countries that have a better-known one.
_SHORT = """AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, DE Delaware,
DC District of Columbia, DC Washington DC, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana,
IA Iowa, KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota,
MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico,
NY New York, NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island,
SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia, WA Washington,
WV West Virginia, WI Wisconsin, WY Wyoming, AB Alberta, BC British Columbia, MB Manitoba, NB New Brunswick,
NL Newfoundland and Labrador, NS Nova Scotia, NT Northwest Territories, NU Nunavut, ON Ontario,
PE Prince Edward Island, QC Quebec, SK Saskatchewan, YT Yukon, NSW New South Wales, QLD Queensland,
SA South Australia, TAS Tasmania, VIC Victoria, WA Western Australia, NT Northern Territory,
ACT Australian Capital Territory, USA United States, America United States, UK United Kingdom,
Britain United Kingdom, UAE United Arab Emirates, Holland Netherlands, Turkey Türkiye, Korea South Korea"""
_OTHER_NAMES = {
    ("unitedstatesofamerica", "unitedstates"),
    ("greatbritain", "unitedkingdom"),
    ("czechrepublic", "czechia"),
}


def _folded(name: str) -> str:
    return re.sub(r"^the |[\W_]", "", unicodedata.normalize("NFKD", name.strip().casefold()))


SAME = _OTHER_NAMES | {tuple(map(_folded, pair.split(maxsplit=1))) for pair in _SHORT.split(",")}


class Place(BaseModel):
    name: str
    latitude: float
    longitude: float
    country: str = ""
    country_code: str = ""
    admin1: str = ""
    admin2: str = ""

    @property
    def label(self) -> str:
        return one_line(", ".join(dict.fromkeys(filter(None, [self.name, self.admin1, self.country]))))

    def lies_in(self, regions: Sequence[str]) -> bool:
        own = {_folded(name) for name in (self.admin1, self.admin2, self.country, self.country_code)}
        return all(any(name == part or (name, part) in SAME for part in own) for name in map(_folded, regions))


def readings(text: str) -> Iterator[tuple[str, list[str]]]:
    """Ways to read the text as a name and its regions, the likeliest first. The geocoder knows only names."""
    text = re.sub(r"(?<=\D) \d{4,6}(-\d{4})?\b", "", text)  # a postal code after a name adds nothing
    name, *regions = [part.strip() for part in text.split(",") if _folded(part)] or [""]
    words = name.split()
    for length in range(len(words), max(0, len(words) - 3), -1):
        rest = " ".join(words[length:])
        yield " ".join(words[:length]), [rest, *regions] if rest else regions
