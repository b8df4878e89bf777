"""Ordinary files give the clean file's board; the rest name the line and the cause."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from helpers import HOLE, SAMPLE, USABLE, boards, cpmodel
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmodel import Board, InputError, TooLargeError, random_board, read, read_all

ROWS = [[1, 0, 1, 1], [0, 1, 1, 0], [1, 1, 0, 1], [0, 0, 1, 1]]
BOARD = Board(ROWS)


def table(between=" ", end="\n", one="1", zero="0", before=""):
    return "".join(before + between.join(one if x else zero for x in row) + end for row in ROWS)


CLEAN = "4\n" + table()
FRAME = pd.DataFrame(ROWS)
ORDINARY = {
    **{
        f"between {gap!r}": table(gap)
        for gap in [" ", "\t", ",", ";", "", ", ", "  ", " | ", "\xa0", "\u3000", " \t"]
    },
    **{
        f"line end {end!r}": CLEAN.replace("\n", end)
        for end in ["\r\n", "\r", "\r\r\n", " \n", "\n\n", "\u2028", ",\n"]
    },
    **{
        encoding: ("문제 입력\n" + CLEAN).encode(encoding)
        for encoding in ["utf-8-sig", "utf-16", "utf-32", "cp949"]
    },
    **{
        f"title {title!r}": f"{title}\n{body}"
        for title in [
            "Board 1",
            "Board 4 x 4",
            "Puzzle, 2024",
            "Example input #2:",
            "# 4 by 4",
            "[BOJ 1799] 비숍",
            "Saved 2026-01-31",
            "====",
            "Input",
        ]
        for body in [table()]
    },
    **{
        f"size {size!r}": f"{size}\n{table()}"
        for size in ["4 4", "4,4", "4;;;", "4x4", "N = 4", "4.0", '"4"', "4 # size"]
    },
    **{
        f"spelled {one}": table(";", one=one, zero=zero)
        for one, zero in [
            ("True", "FALSE"),
            ("1.0", "0.0"),
            ("1,00", "0,00"),
            ("1e+00", "-0"),
            ("Y", "N"),
            ('"1"', '"0"'),
            ("\uff11", "\uff10"),
        ]
    },
    "no last line end": CLEAN.strip(),
    **{encoding: CLEAN.encode(encoding) for encoding in ["utf-16-le", "utf-16-be"]},
    "invisible characters": CLEAN.replace(" ", "\u200b \u2060") + "\x1a",
    "one stream": " ".join(CLEAN.split()),
    "a token a line": "\n".join(CLEAN.split()),
    "a wrapped stream": "4 1 0 1 1 0 1 1 0\n1 1 0 1 0 0 1 1",
    "rows in quotes": table(before='"', end='"\n'),
    "quoted decimal commas": table(",", one='"1,0"', zero='"0,0"'),
    "from column C": table(",", before=",,"),
    "code fence": f"```text\n{CLEAN}```\n",
    "markdown": "| a | b | c | d |\n|---|---|---|---|\n" + table(" | ", before="| ", end=" |\n"),
    "column letters": "A,B,C,D\n" + table(","),
    "pandas": FRAME.to_csv(),
    "pandas without the index": FRAME.to_csv(index=False),
    "pandas printed": str(FRAME),
    "grid": table("", one=".", zero="H"),
    "grid in lower case, titled": "Board\n4\n" + table(" ", one=".", zero="h"),
    "json": json.dumps(ROWS),
    "json indented": json.dumps(BOARD.usable.tolist(), indent=2),
    "json of strings": json.dumps(table("", one=".", zero="H").split()),
    "json under a title": "My board\n" + json.dumps(ROWS),
    "numpy shown": repr(np.array(ROWS, np.uint8)),
    "python assigned": f"board = {ROWS}",
    "python row by row": "\n".join(map(str, ROWS)),
    "a stray gap": table(",").replace("\n", "\n,,,\n", 1),
    "the judge's heading": "예제 입력 1 복사\n" + CLEAN,
    "line breaks from Word": table(end="\v"),
    "c": "static int board[4][4] = {\n" + table(", ", "}, // a row\n", before="  {") + "};\n",
    "c++": "std::vector<std::vector<bool>> b{" + table(",", "},", "true", "false", "{") + "};",
    "c strings": "const char grid[4][5] =\n{\n" + table("", '",\n', ".", "H", '"') + "};",
    "java": "int[][] board = new int[][] {" + table(", ", "}, ", before="{")[:-2] + "};",
    "matlab": "[" + table(" ", "; ")[:-2] + "]",
    "matlab in lines": "A = [\n" + table(", ", "; % a row\n") + "];\n",
    "julia": "A = Bool[" + table().strip() + "]",
    "a judge's page": "비숍\n시간 제한\t메모리 제한\n제출\n1799\n예제 입력 1\n"
    + CLEAN
    + "예제 출력 1\n5\n출처\nOlympiad > 2007 > 5번\n",
    "a page in markdown": f"## Sample input\n```\n{CLEAN}```\n## Sample output\n```\n1\n```\n",
    "a page in Chinese": f"输入\n{CLEAN}输出\n10\n-----\n提示\n",
    "numpy printed": str(np.array(ROWS, float)),
}


@pytest.fixture
def read_text(tmp_path):
    def read_it(content, reader=read, **options):
        path = tmp_path / "board.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return reader(path, **options)

    return read_it


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_files_give_the_clean_board(kind, read_text):
    assert read_text(ORDINARY[kind]) == BOARD


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("1\n1\n", [[1]]),
        ("1\n0\n", [[0]]),
        ("1 1\n0\n", [[0]]),
        ("1 1\n0 1\n", [[1, 1], [0, 1]]),
        ("1 0\n0 1\n", [[1, 0], [0, 1]]),
        ("10\n01\n", [[1, 0], [0, 1]]),
        ("101\n010\n", [[1, 0, 1], [0, 1, 0]]),
        ("1 0 1\n", [[1, 0, 1]]),
        ("1\n0\n1\n", [[1], [0], [1]]),
        ("0 1\n1 1\n", [[0, 1], [1, 1]]),
        ("2 2\n0,1\n1,1\n", [[0, 1], [1, 1]]),
        ("1 2\n0,1\n1,1\n", [[1, 1]]),
        ("2 1\n0,1\n1,1\n", [[1], [1]]),
        ("0 1 2\n0 1 1\n1 1 1\n", [[0, 1, 1], [1, 1, 1]]),
        (",2000,2005\n10-14,1,0\n15-19,0,0\n", [[1, 0], [0, 0]]),
        (",0,1\n0,1,1\n1,0,1\n", [[1, 1], [0, 1]]),
        (",0,1,2\n0,1,1,0\n", [[1, 1, 0]]),
        ("index of squares\n0 1 1\n1 1 1\n", [[0, 1, 1], [1, 1, 1]]),
        ("1 3\n101\n", [[1, 0, 1]]),
        ("2 1\n1\n0\n", [[1], [0]]),
        ("2 3 1 0 1 0 1 1", [[1, 0, 1], [0, 1, 1]]),
        ("1;;\n0;;\n", [[0]]),
        ("[1, 1, 1],\n[1, 1, 1],\n", [[1, 1, 1]] * 2),
        ("0,1,2\n1,1,0\n", [[1, 1, 0]]),
        ("Input\n1\n1\nOutput\n1\n", [[1]]),
        ("1\n2\n1 1\n0 1\n", [[1, 1], [0, 1]]),
        ("10\n" + "1000000000\n" * 10, [[1] + [0] * 9] * 10),
    ],
)
def test_first_lines_that_could_be_taken_two_ways(text, rows, read_text):
    assert read_text(text) == Board(rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no board"),
        ("Q..K\n....\n..H.\n", "line 1: 'Q..K' could be a row"),
        ("#NV #NV #NV\n1 0 1\n0 1 1\n", "line 1: .* could be a row"),
        ("wall hole 1 1\n1 0 1 1\n0 1 1 1\n", "line 1: .* could be a row"),
        ("hole,hole,wall\n1,0,1\n0,1,1\n", "line 2: .* unlike the header"),
        (",1,0\n1,0,1\n-1,1,1\n", "line 1"),
        ("1,1,0\n,,\n0,1,1\n", "line 2: this empty row may stand for zeros"),
        ("b = 1 - np.array([[1, 0], [1, 1]])", "line 1: .* would change the list"),
        ("np.transpose([[1, 0], [1, 1]])", "line 1: .* would change the list"),
        ("0,1\n1,1\n1,1\n", "a 2×2 board with a header on line 1, or a 3×2 .*a size line"),
        ("0,1,1\n1,1,1\n", "a 2×2 board with labels in the first column, or a 2×3"),
        ("0,1\nTrue,True\n", "two readings fit"),
        ("1,0\n0,0\n1,0\n", "a 3×2 board without labels, or a 3×1"),
        ("2\n1\n1\n1\n0\n", "a 2×2 board with a size on line 1, or 2 boards"),
        ("1,1,\n1,1,\n", "line 1: empty cells"),
        ("#N/A,#REF!,#DIV/0!\n1,1,1\n1,0,1\n", "line 1: '#N/A' is not a square"),
        ("0.5,0.25,0.75\n1,1,1\n1,0,1\n", "line 1: '0.5' is not a square"),
        ("1 0 1\n2 1 1\n", "line 2: '2' is not a square"),
        ("left,right\n1,0,1\n1,1,1\n", "line 2: .* unlike the header on line 1"),
        ("%%MatrixMarket matrix array integer general\n1 2\n1\n0\n", "Matrix Market"),
        ("1\xa00\xa01\n1 1 1\n".encode("cp1252"), "line"),
        ("hello\n", "line 1: 'hello'"),
        ("3\n1 1 1\n1 1 1\n", "line 3: the board ends after 2 rows"),
        ("N = 3\n1 1 1\n1 1 1\n", "line 3: the board ends after 2 rows"),
        ("3\n1 1 1\n1 1\n1 1 1\n", "line 3: 2 squares"),
        ("3\n1 1 1\n1 1\n1 1 1 1\n", "line 3: 2 squares"),
        ("2 3\n1 1\n1 1\n1 1\n", "line 2: 2 squares"),
        ("2\n1 1\n1 2\n", "line 3: '2' is not a square"),
        ("2\n1 1\n1 1\n\n2\n", "line 5: '2' follows a complete board"),
        ("2\n1 1\n1 1\n1 1\n", "line 4: .* follows a complete board"),
        ("1 1 1\n1 1\n", "line 2: this row has 2 squares"),
        ("1,,1\n1,1,1\n", "line 1: a cell is empty"),
        (",1,1\n1,1,\n", "line 2"),
        ("..\n..\n\n..\n..\n", "line 4: .* second board"),
        ("....\n....\n# two\n....\n....\n", "line 4: .* second board"),
        ("1,1,1\n,,\n1,1,1\n1,1,1\n", "line 2: empty cells"),
        ("3 3\n[[1, 0, 1], [1, 1, 1]]", "line 2"),
        ("```1 1 0\n0 1 0\n1 1 1\n```", "line 1"),
        ("ooo\n...\n...\n", "line 1"),
        ("..\n10\n", "line 2: '1' does not go with"),
        ("..\n.#\n", "line 2: '#' is a hole at some judges.*--blocked"),
        (".X\n.#\n", "line 1: 'X' is a hole"),
        ("1 1\n", "line 1: '1 1' could be a size line"),
        ("0 3\n", "line 1"),
        ("-2\n1 1\n", "line 1: a board needs at least one row"),
        ("[[1, 0],\n [1]]", "line 2: this row has 1 square"),
        ("[[1, 0], [1, null]]", "line 1: 'null'"),
        ("[[10], [11]]", "line 1: this row has 2 squares"),
        ("[[1, 0], [1, 1]", "ends before the list"),
        ("[[1]]\n[[1]]", "line 2: .* follows"),
        ("{{1, 0},\n/* {1, 1}}", "line 2: this comment is not closed"),
        ("2\n1 1\n1 1\n0\n", "line 4: '0' follows a complete board"),
        ("[" * 100_000, "ends before the list"),
        ("4 2HW\n..\nW.\n.W\n", "line 1: '4' is not a square"),
        ("1\t\t\n\t\t\n\t1\t\n", "line 1: empty cells"),
        ("H,,\n,,\nH,,\n,,\nH,,\n", "line 1: empty cells"),
        ("2\n1 1\n1 1\nOutput\n2\n1 1\n", "line 6: the board ends after 1 row"),
        ("Case 1\n2\n1 1\n1 1\nCase 2\n2\n", "line 6: '2' follows"),
        ("2\n1 1\n1 1\n1 O\n", "line 4: '1 O' follows"),
        ("3\n2\n1 1\n1 1\n1\n0\n", "line 2: 1 square"),
        ("int b[3][2] = {{1, 0}, {1, 1}};", "2×2, but it is declared as 3×2"),
        ("{{1,0},{1,2}}", "line 1: '2' is not a square"),
        ("[1;1]\n[1;0]\n", "line 1"),
        ("[1 0; 1]", "line 1: this row has 1 square"),
        ("8/8/8/3B4/8/8/8/8 w - - 0 1", "line 1: .* FEN; give a grid"),
        ("m <- matrix(c(1,0,1,1), nrow=2)", "line 1"),
        ("2 5\n", "line 1: the board ends after 0 rows"),
        ("2\n3 3\n8\n", "line 3: 1 square"),
        ('{"board": [[1]]}', "JSON object"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary file; save"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_faults_name_the_file_the_line_and_the_cause(text, message, read_text):
    with pytest.raises(InputError, match=rf"board\.txt: .*{message}"):
        read_text(text)


@pytest.mark.parametrize("size_line", ["", "3\n"])
@pytest.mark.parametrize(("rows", "typo"), [("101 110 011", "O"), ("..H .W. H..", "F")])
@pytest.mark.parametrize("at", [0, 1, 6, 9])
def test_a_typo_in_a_row_without_separators_is_named(size_line, rows, typo, at):
    text = size_line + (rows[:at] + typo + rows[at + 1 :]).replace(" ", "\n")
    line = text[: text.index(typo)].count("\n") + 1
    with pytest.raises(InputError, match=f"line {line}: '{typo}' "):
        Board.parse(text)


@pytest.mark.parametrize("text", ["O 1\n1 1", "0,Q\n0,1\n1,1", "l 0 1 1", "o . H", "O\n0\n1"])
def test_a_typo_in_a_narrow_board_is_not_taken_for_a_label(text):
    with pytest.raises(InputError, match=r"line 1: '[OQlo]' could be a mistyped square"):
        Board.parse(text)


def test_a_value_as_long_as_the_size_line_is_no_row_with_a_typo():
    assert Board.parse("10\n" + "yes\nno\n" * 50) == Board([[1, 0] * 5] * 10)


def test_a_size_line_settles_that_a_letter_is_a_label():
    assert Board.parse("1 3\nl 0 1 1") == Board([[0, 1, 1]])


@pytest.mark.parametrize("text", ["01\n11", "01\n11\n10", "0111\n1101"])
def test_digits_without_separators_are_never_labels(text):
    assert Board.parse(text) == Board([list(map(int, row)) for row in text.split()])


@pytest.mark.parametrize("between", [" ", ",", ""])
@pytest.mark.parametrize("spelling", [{}, {"one": ".", "zero": "H"}])
def test_a_first_row_with_a_typo_is_never_dropped(between, spelling):
    first, rest = table(between, **spelling).split("\n", 1)
    slips = [
        first + " oops",
        "row: " + first,
        "l O l l".replace(" ", between) if not spelling else first + "?",
    ]
    for at in range(len(first)):
        for typo in "2lO?z-":
            slips += [first[:at] + typo + first[at + 1 :], first[:at] + typo + first[at:]]
    for slip in slips:
        try:
            board = Board.parse(f"{slip}\n{rest}")
        except InputError:
            continue
        assert board == BOARD, slip  # Such as -0 for 0.


@pytest.mark.parametrize("shape", [(4, 4), (10, 10), (11, 11), (1, 10), (10, 1), (11, 10)])
def test_a_truncated_file_is_never_a_smaller_board(shape):
    board = random_board(shape, usable=0.7, seed=4)
    boj = board.to_text("boj")
    size, rows = boj.split("\n", 1)
    texts = [
        boj,
        board.to_text(),
        f"{size}\n{rows.replace(' ', '')}",
        json.dumps(board.squares.tolist()),
    ]
    for text in texts:
        for end in range(len(text.rstrip())):
            if re.fullmatch(r"1[01]\n[01]{2}", text[:end]):
                continue  # This is a whole board of two rows.
            with pytest.raises(InputError):
                Board.parse(text[:end].encode())


def test_a_closing_zero_ends_a_file_of_several_boards(read_text):
    two = [Board([[1, 1], [1, 0]]), Board([[1] * 3] * 3)]
    for zero in ("0", "0 0"):
        text = "".join(board.to_text("boj") for board in two) + zero
        assert read_text(text, read_all) == two


@pytest.mark.parametrize(
    "text",
    ["...\nB f B\n", "1 1\nb .\n", "..\n.x\n", "1 1\n1 \u00b2\n", '"1","0"\n"1","2,5"\n', "{{1}}}"],
)
def test_a_message_quotes_only_what_is_in_the_file(text):
    with pytest.raises(InputError) as error:
        Board.parse(text)
    assert all(quoted in text for quoted in re.findall("'(.*?)'", str(error.value)))


@pytest.mark.parametrize("grid", ["..\n..", "B.H\nW.H"])
def test_a_drawing_is_called_one(grid):
    drawing = cpmodel("solve", "--show", input=grid + "\n").stdout
    with pytest.raises(InputError, match="a placement as `solve --show` draws it"):
        Board.parse(drawing)


def test_a_missing_file_is_our_own_error(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.txt: No such file"):
        read(tmp_path / "nowhere.txt")


@pytest.mark.parametrize("mark", "#*Xx")
def test_blocked_says_what_a_judges_mark_is(mark):
    assert Board.parse(f".{mark}H", blocked="hole") == Board.parse(".HH")
    assert Board.parse(f".{mark}H", blocked="wall") == Board.parse(".WH")
    assert Board.parse("1 0 1", blocked="wall") == Board.parse(".W.")


def test_two_judges_marks_may_mean_different_things():
    with pytest.raises(InputError, match="line 2: '#' does not go with"):
        Board.parse(".X\n.#", blocked="hole")


def test_algospot_files_hold_many_boards(read_text):
    text = "2\n1\n.\n2\n.*\n..\n"
    expected = [Board.parse("."), Board.parse(".W\n..")]
    assert read_text(text, read_all, format="algospot") == expected
    with pytest.raises(InputError, match="holds 2 boards"):
        read_text(text, format="algospot")


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("algospot", "2\n1\n.\n", "line 1: promises 2 boards"),
        ("algospot", "1\n1\n.\n1\n.\n", "line 1: promises 1 board, but the file has 2"),
        ("algospot", "2\n2\n..\n2\n..\n..\n", "line 4"),
        ("boj2570", "5\n2\n3 3\n", "line 3: the file ends before wall 2 of 2"),
        ("boj2570", "5\n1\n0 3\n", "line 3: 0 3 is off the board"),
        ("boj2570", "5\n1\n3 3\n4 4\n", "line 4: 4 follows"),
        ("boj2570", "100000\n0\n", "line 1: .* past the limit"),
    ],
)
def test_faults_in_the_judges_formats(format, text, message):
    with pytest.raises(InputError, match=message):
        Board.parse(text, format=format)


def test_a_huge_size_line_is_past_the_limit():
    with pytest.raises(TooLargeError, match="line 1"):
        Board.parse("1000000000\n1 1\n")


@pytest.mark.parametrize("shape", [(900, 900), (1, 1_200_000), (20_000, 1)])
@pytest.mark.slow
def test_large_files(shape):
    board = random_board(shape)
    boj = board.to_text("boj")
    for text in (boj, boj.replace("\n", "\r\n"), board.to_text().lower(), boj.encode("utf-16")):
        assert Board.parse(text) == board


def test_one_very_long_line():
    board = random_board(900)
    assert Board.parse(board.to_text("boj").replace("\n", " ")) == board
    assert Board.parse(json.dumps(board.squares.tolist())) == board


def test_a_fault_deep_in_a_large_file_has_the_right_line():
    lines = random_board(900).to_text("boj").splitlines()
    lines[777] = "7" + lines[777][1:]
    with pytest.raises(InputError, match="line 778: '7'"):
        Board.parse("\r\n".join(lines))


@given(boards(most=(11, 11)))
def test_a_grid_reads_back_unchanged(board):
    assert Board.parse(board.to_text("grid")) == board


@given(boards(most=(11, 11), codes=(USABLE, HOLE)))
def test_a_table_reads_back_unchanged(board):
    assert Board.parse(board.to_text("boj")) == board


def test_the_sample_is_written_as_the_judge_gives_it():
    assert read(SAMPLE).to_text("boj") == SAMPLE.read_text()


@pytest.mark.parametrize("grid", [".W", ".B"])
def test_a_table_says_what_it_cannot_hold(grid):
    with pytest.raises(InputError, match="cannot hold walls or fixed bishops"):
        Board.parse(grid).to_text("boj")


@st.composite
def mutated_files(draw):
    text = draw(st.sampled_from([*ORDINARY.values(), "2\n1\n.\n2\n.*\n..\n", "5\n1\n3 3\n"]))
    data = text.encode() if isinstance(text, str) else text
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        patch = st.binary(max_size=3) | st.text('012 ,;\n[]"#.B-e', max_size=4).map(str.encode)
        data = data[:at] + draw(patch) + data[at + draw(st.integers(0, 4)) :]
    return data


@settings(max_examples=600)
@given(st.binary(max_size=60) | mutated_files(), st.sampled_from(["auto", "algospot", "boj2570"]))
@pytest.mark.slow
def test_any_bytes_give_a_board_or_our_own_error(data, format):
    try:
        board = Board.parse(data, format=format, blocked="wall", name="fuzz")
    except InputError as error:
        assert str(error).startswith("fuzz: ")
    else:
        assert Board.parse(board.to_text()) == board
