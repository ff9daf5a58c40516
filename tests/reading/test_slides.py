from datetime import date

from pptx import Presentation
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from research.knowledge.readers import read_document
from tests.reading.making import saved

PLACE = (0, 0, 3_000_000, 3_000_000)


def test_slides_keep_their_numbers_tables_and_notes():
    deck = Presentation()
    first, drawn, last = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 6, 6))
    first.shapes.title.text, first.placeholders[1].text = "Tides", "Rise\nTwice a day"
    first.placeholders[1].text_frame.paragraphs[1].level = 1
    first.notes_slide.notes_text_frame.text = "Mention the moon."
    drawn.shapes.add_shape(1, *PLACE)
    last.shapes.add_group_shape().shapes.add_textbox(*PLACE).text = "Grouped"
    table = last.shapes.add_table(2, 2, *PLACE).table
    for cell, text in zip(table.iter_cells(), ["Port", "Range", "North", "4.2"], strict=True):
        cell.text = text
    document = read_document(saved(deck), "a.pptx")
    assert document.title == "Tides"
    assert [(section.location, section.text) for section in document.sections] == [
        ("slide 1", "## Tides\n\n- Rise\n  - Twice a day\n\nNotes: Mention the moon."),
        ("slide 3", "Grouped\n\n| Port | Range |\n| --- | --- |\n| North | 4.2 |"),
    ]
    assert document.warnings == ("Slide 2 was left out: no text was found, and pictures are not read.",)


def test_charts_give_their_data():
    deck = Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    lines, dots = CategoryChartData(number_format="0%"), XyChartData()
    lines.categories = [date(2024, 1, 31), date(2024, 2, 29)]
    lines.add_series("North", [0.25, None])
    lines.add_series("South", [0.5, 0.75])
    shapes.add_chart(XL_CHART_TYPE.LINE, *PLACE, lines).chart.chart_title.text_frame.text = "Berths in use"
    dots.add_series("Depth").add_data_point(1.5, 9)
    shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *PLACE, dots)
    assert read_document(saved(deck), "a.pptx").text == (
        "Chart: Berths in use\n\n|  | North | South |\n| --- | --- | --- |\n| 2024-01-31 | 25% | 50% |\n"
        "| 2024-02-29 |  | 75% |\n\nChart:\n\n|  | Depth |\n| --- | --- |\n| 1.5 | 9 |"
    )
