"""Invented facts, so that no model can know them."""

from fpdf import FPDF

BRIDGE = "Karsel Bridge"
BRIDGE_QUESTION = "When did the Karsel Bridge open?"
BRIDGE_FACT = "The Karsel Bridge opened to traffic in 1987"
ARTICLES = {
    BRIDGE: f"{BRIDGE_FACT}. It is a cable-stayed bridge that carries the coast road over the Ondra estuary.\n\n"
    "Its main span is 412 metres long. The deck was resurfaced in 2011, and tolls were abolished two years later.",
    "Vellmar Instruments": "Vellmar Instruments is a maker of tide gauges, founded in 1962 in the port of Skarn. "
    "The chief executive of Vellmar Instruments is Ilka Dorran, who took the post after a decade as its engineer.",
    "Quillfruit": "The quillfruit is a bitter orange berry that ripens in late autumn. Growers press it for an oil "
    "that is used to waterproof sailcloth, and the pulp is fed to goats.",
}


def long_page(ending):
    seasons, crews = ("spring", "summer", "autumn", "winter"), ("masons", "pilots", "clerks", "riggers", "cooks")
    filler = (
        f"In {seasons[n % 4]} of year {n + 1} of the works, the {crews[n % 5]} of Tarnby lighthouse mended the landing "
        f"stage, counted {200 + 7 * n} barrels of stores, and wrote to the harbour board about the state of the road. "
        "The weather was noted each morning, and the supply boat called whenever the sea allowed it."
        for n in range(120)
    )
    return "\n\n".join(["Tarnby lighthouse stands on a reef north of Skarn.", *filler, ending])


def pdf(*pages):
    document = FPDF()
    document.set_font("Helvetica", size=12)
    for text in pages:
        document.add_page()
        document.multi_cell(0, 8, text)
    return bytes(document.output())


REPORT_PAGES = (
    "This report describes the work of the Ondra Valley water board over the past financial year.",
    "Staff training continued at both treatment works, and the apprentice scheme was widened.",
    "The new reservoir at Melk holds 38 million litres of water. It was filled for the first time in March.",
    "The board thanks its customers for their patience during the repairs to the eastern main.",
)
