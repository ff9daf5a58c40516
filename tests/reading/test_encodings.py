import pytest

from research.knowledge.readers import read_document

WESTERN = [
    "Tromsø",
    "Bodø Ålesund",
    "Malmö",
    "São Paulo",
    "Besançon",
    "Zürich",
    "España",
    "Città",
    "£5",
    "20 °C",
    "5 €",
    "naïve",
    "Forlì",
]


@pytest.mark.parametrize("place", [*WESTERN, "Tromsø Zürich Málaga Orléans"])
def test_a_windows_file_with_few_accents(place):
    data = f"city;people\nOslo;709000\n{place};78000\nBergen;291000\n".encode("cp1252")
    assert f"| {place} | 78000 |" in read_document(data, "cities.csv").text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Łódź leży w środkowej Polsce, a jej ludność wciąż się zmniejsza."),
        ("cp1254", "Şehrin doğusunda yaşayan çiftçiler ürünlerini pazara götürüyor."),
        ("cp1251", "Прилив начинается в шесть часов утра."),
        ("cp1253", "Η παλίρροια αρχίζει στις έξι το πρωί."),
        ("shift_jis", "名前,年齢,住所\n佐藤太郎,30,東京"),
        ("gbk", "北京是中华人民共和国的首都，人口很多。"),
    ],
)
def test_other_scripts_are_recognised(encoding, text):
    assert read_document(text.encode(encoding), "a.txt").text == text


@pytest.mark.parametrize(
    ("country", "encoding", "text"),
    [("pl", "cp1250", "Łódź"), ("cz", "cp1250", "Plzeň"), ("tr", "cp1254", "Muğla"), ("no", "cp1252", "Tromsø")],
)
def test_a_fetched_file_is_read_as_its_site_s_country_writes(country, encoding, text):
    assert read_document(f"{text}\n".encode(encoding), "a.txt", url=f"https://example.{country}/a.txt").text == text


def test_a_declared_encoding_wins():
    assert read_document("Tromsų".encode("cp1257"), "a.txt", charset="windows-1257").text == "Tromsų"
