"""A PDF's text keeps its meaning and its columns."""

import pytest

from tests.sample_documents import pdf, text_at


def drawn(rows):
    """Each row is a list of texts with their left edges."""
    return "".join(text_at(x, 700 - 15 * y, text) for y, row in enumerate(rows) for x, text in row)


@pytest.mark.parametrize("by_column", [False, True])
def test_a_statement_keeps_its_empty_cells(read, by_column):
    rows = [("Item", "Paid out", "Paid in"), ("Rent", "900", ""), ("Salary", "", "2,000")]
    cells = [(50 + 100 * x, 700 - 15 * y, rows[y][x]) for y in range(3) for x in range(3)]
    content = "".join(text_at(*one) for one in (sorted(cells) if by_column else cells))
    assert read("pdf", pdf(content)) == (
        "[Page 1 of 1]\n|Item|Paid out|Paid in|\n|-|-|-|\n|Rent|900||\n|Salary||2,000|\n"
    )


def test_two_columns_of_prose_are_not_mixed(read):
    lines = [f"Line {n} of the {side} column of prose" for side in ("one", "two") for n in range(4)]
    content = "".join(
        text_at(50 + 250 * (n // 4), 700 - 12 * (n % 4), line) for n, line in enumerate(lines)
    )
    assert read("pdf", pdf(content)).splitlines()[1:] == lines


def test_a_form_a_superscript_a_comment_and_a_scan(read):
    content = text_at(50, 700, "Name:") + text_at(50, 600, "10") + text_at(61.2, 604, "6", 6)
    annotations = [
        "/Subtype/Widget/FT/Tx/T(name)/V(Ada)/Rect[150 695 300 712]",
        "/Subtype/Text/Contents(Check this)/Rect[0 0 9 9]",
    ]
    assert read("pdf", pdf(content, "0 0 9 9 re f", annotations=annotations)).splitlines() == [
        "[Page 1 of 2]",
        "Name:  {name: Ada}",
        "10⁶",
        "Comment: Check this",
        "[Page 2 of 2. It has no text; it may be a scan.]",
    ]


def test_lines_that_are_set_close_stay_apart(read):
    content = text_at(50, 700, "first line") + text_at(50, 693, "second")
    assert read("pdf", pdf(content)).splitlines()[1:] == ["first line", "second"]


def test_turned_text_stays_on_its_lines(read):
    content = "BT /F 10 Tf 0 1 -1 0 100 100 Tm (First line) Tj 0 -12 Td (Second line) Tj ET"
    assert read("pdf", pdf(content)).splitlines()[1:] == ["First line", "Second line"]


PRICE = text_at(50, 700, "Pay 30 60")  # 30 stands from 70 to 81


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (PRICE + "70 703 m 81 703 l S", "Pay ~~30~~ 60"),
        (PRICE + "70 702.7 11 0.6 re f", "Pay ~~30~~ 60"),
        (PRICE + "q 2 0 0 2 0 0 cm 0.3 w 35 351.5 m 40.5 351.5 l S Q", "Pay ~~30~~ 60"),
        (PRICE + "70 698.5 m 81 698.5 l S", "Pay 30 60"),  # underlined
        (PRICE + "70 709 m 81 709 l S", "Pay 30 60"),  # the rule above a row
        (text_at(50, 700, "10") + text_at(61.2, 704, "6"), "10⁶"),
        (text_at(50, 704, "1", 6) + text_at(53.4, 700, "2020"), "¹2020"),
        (
            text_at(50, 700, "Sum 25") + text_at(50.3, 700.2, "Sum") + text_at(73.7, 700.2, "25"),
            "Sum 25",
        ),
        (text_at(50, 700, "1100 staff"), "1100 staff"),
        (r"BT /F 10 Tf 50 700 Td [(de\256 ) 278 (ne it)] TJ ET", "define it"),  # the ligature fi
        (
            "50 699 9 9 re S 100 699 9 9 re S 100 699 m 109 708 l S "
            + text_at(62, 700, "Yes")
            + text_at(112, 700, "No"),
            "☐ Yes  ☒ No",
        ),
        ("1 0 0 rg 50 699 9 9 re B " + text_at(62, 700, "Sales"), "Sales"),  # a chart's key
    ],
)
def test_what_is_drawn_keeps_its_meaning(read, content, expected):
    assert read("pdf", pdf(content)) == f"[Page 1 of 1]\n{expected}\n"


@pytest.mark.parametrize(
    "annotation",
    [
        "/Subtype/StrikeOut/Rect[0 0 600 790]/QuadPoints[70 709 81 709 70 698 81 698]",
        "/Subtype/StrikeOut/Rect[70 698 81 709]",
        "/Subtype/Line/Rect[70 698 81 709]/L[70 703 81 703]",
    ],
)
def test_an_annotation_strikes_text_out(read, annotation):
    assert read("pdf", pdf(PRICE, annotations=[annotation])).endswith("\nPay ~~30~~ 60\n")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (PRICE + "0 703 m 500 703 l S", "crossed by 1 long line"),
        ("3 Tr " + PRICE, "invisible text"),
    ],
)
def test_what_is_in_doubt_is_said(read, content, said):
    heading, text = read("pdf", pdf(content)).splitlines()
    assert said in heading
    assert text == "Pay 30 60"


def test_a_centred_heading_stays_over_its_column(read):
    rows = [
        [(120, "Firm"), (260, "City"), (340, "Staff")],
        *[[(50, "Acme"), (200, "Rome"), (370, "15")]] * 2,
    ]
    content = drawn(rows)
    assert read("pdf", pdf(content)).splitlines()[1:4] == [
        "|Firm|City|Staff|",
        "|-|-|-|",
        "|Acme|Rome|15|",
    ]


def test_a_value_under_text_that_runs_over_it_keeps_its_column(read):
    rows = [("Item", "Sum"), ("Rent", "900"), ("A long text that its cell cuts off", "125")]
    content = "".join(
        text_at(50, 700 - 15 * y, item) + text_at(120, 700 - 15 * y, value)
        for y, (item, value) in enumerate(rows)
    )
    assert read("pdf", pdf(content)).endswith("|A long text that its cell cuts off|125|\n")


def test_a_comment_keeps_its_superscript(read):
    rich = '<?xml version="1.0"?><body><p>10<span style="vertical-align:+3pt">6</span></p></body>'
    annotation = f"/Subtype/Text/Contents(106)/RC({rich})/Rect[0 0 9 9]"
    assert read("pdf", pdf(PRICE, annotations=[annotation])).endswith("Comment: 10⁶\n")


def test_a_heading_that_only_touches_a_column_does_not_take_it(read):
    rows = [[(50, "Item"), (100, "Handling rate"), (169.5, "PO number")]]
    rows += [[(50, "Tea"), (140, "0.25")], [(50, "See"), (130, "comment")]]
    content = drawn(rows)
    assert read("pdf", pdf(content)).splitlines()[3] == "|Tea|0.25||"


def test_a_number_that_is_nearer_to_the_next_heading_stays_under_its_own(read):
    rows = [[(50, "Month"), (120, "In"), (200, "Out")], [(50, "July"), (185, "71"), (265, "8")]]
    content = drawn(rows)
    assert read("pdf", pdf(content)).splitlines()[1::2] == ["|Month|In|Out|", "|July|71|8|"]


def test_a_second_table_has_its_own_columns(read):
    first = [[(50, "Rent"), (150, "900")]] * 4
    second = [[(50, "Month"), (145, "Notices")], [(50, "July"), (200, "71")]]
    text = read("pdf", pdf(drawn([*first, [], [], *second])))
    assert text.endswith("|Rent|900|\n\n|Month|Notices|\n|-|-|\n|July|71|\n")


STATEMENT = [[(50, f"Item {n}"), (150, f"{n}00")] for n in range(12)]


def test_a_chart_beside_a_table_stays_out_of_its_rows(read):
    ticks = "".join(text_at(300, 545 + 13.7 * n, f"{n}.5") for n in range(12))
    last_value = text_at(150, 535, "1100")  # drawn after the chart
    table = drawn([*STATEMENT[:-1], STATEMENT[-1][:1]])
    lines = read("pdf", pdf(table + ticks + last_value)).splitlines()
    assert lines[3:14] == [f"|Item {n}|{n}00|" for n in range(1, 12)]
    assert lines[14:] == [f"{n}.5" for n in reversed(range(12))]


def test_values_that_are_filled_in_later_and_a_little_higher_stay_in_their_rows(read):
    values = "".join(text_at(300, 703 - 15 * n, f"{n}.5") for n in range(12))
    assert read("pdf", pdf(drawn(STATEMENT) + values)).endswith("|Item 11|1100|11.5|\n")


def test_justified_lines_are_no_table(read):
    # Each is 220 wide. A space is 2.78 wide, and each of these letters 5.56.
    lines = [
        "done " * 7 + "beheaded",
        "banned headband hound neon",
        "an unopened bend abandoned on",
    ]
    lines += [lines[0]]
    content = ""
    for row, line in enumerate(lines):
        spaces = line.count(" ")
        extra = (220 - 5.56 * (len(line) - spaces)) / spaces - 2.78
        content += f"{extra:.3f} Tw " + text_at(50, 700 - 12 * row, line)
    assert read("pdf", pdf(content)).splitlines()[1:] == lines


def test_evenly_spaced_headings_under_a_sentence_are_a_table(read):
    title = [(50, "The sums of this year, for each of the ways")]
    rows = [[(50 + 60 * n, cell) for n in range(4)] for cell in ("Sum", "900")]
    assert read("pdf", pdf(drawn([title, *rows]))).endswith("|900|900|900|900|\n")


def test_code_is_no_table(read):
    # Digits have one width, like the letters of a typewriter. Stretched, a space is a wide gap.
    content = "135 Tz 2.78 Tw " + drawn([[(50, "10 20 30")], [(50, "400 5 60")]])
    assert read("pdf", pdf(content)).splitlines()[1:] == ["10 20 30", "400 5 60"]


def test_cut_off_text_that_ends_at_the_next_value_is_not_joined_to_it(read):
    cut_off = f"q 50 680 50 14 re W n {text_at(50, 685, 'Paid on 1.1.2016')} Q "
    content = drawn([[(50, "Item"), (124, "Sum")]]) + cut_off + text_at(124, 685, "125")
    assert read("pdf", pdf(content)).endswith("|Paid on 1.1.2016|125|\n")


def test_a_short_value_far_from_its_heading_stays_in_its_column(read):
    rows = [[(50, "Item"), (150, "Sum")], [(50, "Rent"), (155, "2761420")]]
    rows += [[(50, "Tax"), (185, "0 Dr.")]]
    assert read("pdf", pdf(drawn(rows))).endswith("|Rent|2761420|\n|Tax|0 Dr.|\n")


@pytest.mark.parametrize("last", [(160, "1234567890"), (182, "38 BP")])
def test_a_value_that_may_be_in_either_of_two_columns_is_said(read, last):
    rows = [[(50, "Item"), (150, "Out"), (200, "Type")], [(50, "Rent"), last]]
    heading = read("pdf", pdf(drawn(rows))).splitlines()[0]
    assert "may be in the wrong column: check them in the page's picture" in heading


def test_two_cells_that_touch_and_run_on_under_the_next_heading_are_said(read):
    rows = [[(50, "Item"), (150, "No"), (180, "Type")], [(50, "Rent"), (152, "38 BPX")]]
    rows += [[(50, "Tax"), (158, "4 JVX")]]
    assert "may be in the wrong column" in read("pdf", pdf(drawn(rows))).splitlines()[0]


def test_right_to_left_text_is_said_to_be_in_doubt(read):
    latin = text_at(50, 700, "ab")
    hebrew = f"/Span <</ActualText <FEFF05E905DD>>> BDC {latin} EMC"
    assert "right-to-left text may be out of order" in read("pdf", pdf(hebrew)).splitlines()[0]
    assert "right-to-left" not in read("pdf", pdf(latin))
