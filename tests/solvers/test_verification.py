"""The checker, through `verify` and its command."""

import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import SAMPLE, boards, brute_force, cpmodel, empty, is_legal
from hypothesis import given
from hypothesis import strategies as st

from cpmodel import BishopModel, Board, CheckError, InputError, Rules, read, solve, verify
from cpmodel.result import Proposal
from cpmodel.solvers.engines import ENGINES

MIXED = Board.parse("...B\n.W..\nH...")


@pytest.mark.parametrize(
    ("placement", "fault"),
    [
        ([(0, 3), (3, 0)], "(3, 0) is off the 3×4 board"),
        ([(0, 3), (-1, 0)], "(-1, 0) is off"),
        ([(0, 3), (2, 0)], "(2, 0) is a hole"),
        ([(0, 3), (1, 1)], "(1, 1) is a wall"),
        ([(0, 3), (0, 0), (0, 0)], "(0, 0) is listed twice"),
        ([(0, 0)], "the fixed bishop at (0, 3) is missing"),
        ([(0, 3), (0, 1), (2, 3), (2, 1)], "(0, 1) and (2, 3) attack each other"),
        ([(0, 3), (2, 1)], "(0, 3) and (2, 1) attack each other"),
    ],
)
def test_the_first_illegal_squares_are_named(placement, fault):
    verdict = verify(MIXED, placement)
    assert not verdict and not verdict.legal
    assert fault in str(verdict)


@given(boards(), st.data())
def test_verdicts_match_brute_force(board, data):
    square = st.tuples(st.integers(0, board.shape[0] - 1), st.integers(0, board.shape[1] - 1))
    placement = sorted({*board.fixed, *data.draw(st.lists(square, max_size=4))})
    verdict = verify(board, placement)
    assert verdict.legal == is_legal(board, placement)
    if verdict.legal:
        assert verdict.maximum == brute_force(board)
        assert bool(verdict) == (len(placement) == verdict.maximum)


@given(boards(), st.data())
def test_no_cover_passes_a_short_placement_as_maximum(board, data):
    placement = list(solve(board, "matching").placement)
    spare = [square for square in placement if square not in board.fixed]
    if spare:
        placement.remove(spare.pop())
        directions = st.sampled_from(["diagonal", "anti-diagonal"])
        verdict = verify(board, placement, cover=[(data.draw(directions), *at) for at in spare])
        assert "1 short" in str(verdict) and "the cover misses" in str(verdict)


def test_a_cover_cannot_start_in_a_wall():
    verdict = verify(Board.parse(".W"), [(0, 0)], cover=[("diagonal", 0, 1)])
    assert verdict.faults == ("the cover's line through (0, 1) starts in a wall",)


def test_a_false_cover_is_seen_on_a_sparse_board():
    squares = np.zeros((30, 30), bool)
    squares[0, 0] = squares[7, 20] = True
    verdict = verify(Board(squares), [(0, 0)], cover=[("diagonal", 0, 0)])
    assert "misses the usable square (7, 20)" in str(verdict)


@pytest.mark.parametrize(
    ("claims", "fault"),
    [
        ({"count": 8}, "the count says 8"),
        ({"bound": 6}, "the bound 6 is below"),
        ({"cover": []}, "0 lines for 7"),
        ({"cover": [("diagonal", 0, 0)] * 7}, "misses"),
        ({"cover": [("diagonal", 9, 9)] * 7}, "off the board"),
    ],
)
def test_false_claims_fail_even_beside_a_maximum_placement(claims, fault):
    verdict = verify(read(SAMPLE), solve(read(SAMPLE)).placement, **claims)
    assert verdict.legal and not verdict and fault in str(verdict)


@pytest.mark.parametrize(
    "placement", [7, [7], [[1, 2, 3]], [[0.5, 1]], [[True, 1]], [[10**30, 1]], "ab"]
)
def test_malformed_placements_are_bad_input(placement):
    with pytest.raises(InputError):
        verify(MIXED, placement)


def test_solve_never_returns_what_the_checker_rejects(monkeypatch):
    attacking = Proposal(np.array([[0, 0], [1, 1]]), bound=2)
    faulty = ENGINES["backtracking"]._replace(run=lambda *_: attacking)
    monkeypatch.setitem(ENGINES, "backtracking", faulty)
    with pytest.raises(CheckError, match="attack each other"):
        solve(empty(2), "backtracking")


def test_an_engine_cannot_call_a_count_optimal_that_is_below_its_own_bound(monkeypatch):
    boast = Proposal(np.array([[0, 0]]), bound=2, is_optimal=True)
    monkeypatch.setitem(ENGINES, "cpsat", ENGINES["cpsat"]._replace(run=lambda *_: boast))
    with pytest.raises(CheckError, match="optimal under the bound 2"):
        solve(empty(2))


def test_the_command_takes_our_json_alone_indented_or_among_others():
    lines = cpmodel(
        "solve", SAMPLE, SAMPLE.with_stem("full-2"), "--json", "--engine", "matching"
    ).stdout
    first = lines.splitlines()[0]
    for text in (first, json.dumps(json.loads(first), indent=2), lines):
        done = cpmodel("verify", SAMPLE, "-", input=text)
        assert (done.returncode, done.stdout) == (0, "legal and maximum: 7 bishops\n")


def test_a_result_stored_in_format_version_1_still_opens():
    stored = (
        '{"name": "full-2.txt", "status": "optimal", "count": 2, "bound": 2, '
        '"placement": [[0, 0], [0, 1]], "engine": "matching", "build_seconds": 0.0001, '
        '"solve_seconds": 0.0004, "nodes": null, '
        '"cover": [["diagonal", 0, 0], ["anti-diagonal", 0, 1]], "format_version": 1}'
    )
    assert cpmodel("verify", SAMPLE.with_stem("full-2"), "-", input=stored).returncode == 0


@pytest.mark.parametrize(
    ("text", "flags", "code", "said"),
    [
        ("0 0\n0 1\n", [], 0, "maximum"),
        ("2\n(1, 1)\n(1, 2)\n", ["--one-based"], 0, "maximum"),
        ("\ufeffrow;column\r\n0;0\r\n0;1\r\n", [], 0, "maximum"),
        ("[[0, 0], [0, 1]]", [], 0, "maximum"),
        ("1 1\n1 2\n", [], 1, "--one-based"),
        ("1 1\n2 2\n", ["--one-based"], 1, "(1, 1) and (2, 2) attack"),
        ("0 0\n", [], 1, "1 short"),
        ('{"status": "optimal", "count": 1, "bound": 1, "placement": [[0, 0]]}', [], 1, "1 short"),
        ("O 0\n0 1\n", [], 2, "line 1: 'O'"),
        ("row,column\nNaN,0\n0,1\n", [], 2, "line 2: 'NaN'"),
        ("{(0, 0), (0, 1)}", [], 0, "maximum"),
        ("array([[0, 0],\n       [0, 1]])", [], 0, "maximum"),
        (json.dumps([[0, 0], [0, 1]], indent=1), [], 0, "maximum"),
        ("count: 3\n0 0\n0 1\n", [], 1, "the count says 3"),
        ("hello\n", [], 2, "line 1: expected pairs of a row and a column, not 'hello'"),
        ("[[0, 0], [0, 1", [], 2, "brackets"),
        ("[[0, 0, 0], [1]]", [], 2, "expected pairs"),
        ("0 0\n0\n1\n", [], 2, "line 2: expected pairs"),
        ('{"placement": [[0, 0]], "format_version": 3}', [], 2, "newer cpmodel"),
        ('{"placement": [[0, 0]],\n\n"count": }', [], 2, "line 3: this is not valid JSON"),
        ('{"placement": ' + "[" * 99999, [], 2, "line 1"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_the_command_on_anybodys_placement(text, flags, code, said):
    done = cpmodel("verify", SAMPLE.with_stem("full-2"), "-", *flags, input=text)
    assert done.returncode == code and said in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        ("2\n", 2, "expected pairs"),
        ("a1 b1\n", 2, "line 1"),
        ("..\n..\n", 2, "line 1"),
        ("", 1, "2 short"),
        ("[]", 1, "2 short"),
        ("2\nB B\n. .\n(B bishop, . usable)\n", 0, "maximum"),
        ("B .\n. B\n", 1, "attack"),
        ("B B\n", 2, "line 1: the drawing has 1 row"),
        ("B B\n. ?\n", 2, "line 2: '. ?' is not a row"),
        ("# Objective value = 2\nx_0_0 1\nx_0_1 0.9999999\nx_1_0 -0\nv9 4\n", 0, "maximum"),
        ("Optimal - objective value 2.0\n  0 x_0_0  1  -1\n  1 x_0_1  1  -1\n", 0, "maximum"),
        ("x_0_0 1\nx_0_1 1\n# Dual solution values\nx_0_0 0\n", 0, "maximum"),
        ('<variable name="x_0_0" index="0" value="1"/>', 1, "1 short"),
        ("x_0_0 0.5\n", 2, "line 1: expected 0 or 1 after x_0_0"),
        ("x_0_0 1\nx_0_0 0\n", 2, "line 2: x_0_0 is given twice"),
        ('{"placement": [], "rules": {"per_line": 1}}', 2, "are not ours"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_drawings_solution_files_and_text_that_is_neither(text, code, said):
    done = cpmodel("verify", SAMPLE.with_stem("full-2"), "-", input=text)
    assert done.returncode == code and said in done.stdout + done.stderr


def test_what_show_prints_is_read_back():
    mixed = SAMPLE.with_stem("mixed")
    done = cpmodel("verify", mixed, "-", input=cpmodel("solve", mixed, "--show").stdout)
    assert (done.returncode, done.stdout) == (0, "legal and maximum: 20 bishops\n")


def test_a_result_under_side_constraints_is_not_held_to_the_plain_maximum():
    m = BishopModel(board := empty(8))
    for (row, column), bishop in m.has_bishop.items():
        m.model.add(bishop == m.has_bishop[7 - row, 7 - column])
    verdict = verify(board, result := m.solve())
    assert verdict and (verdict.count, verdict.maximum) == (12, None)
    assert str(verdict).startswith("legal: 12 bishops; not checked: its own constraints")
    done = cpmodel("verify", SAMPLE.with_stem("full-8"), "-", input=result.to_json())
    assert (done.returncode, done.stdout) == (3, f"{verdict}\n")
    assert verify(board, result, rules=Rules(symmetry="half-turn")).maximum == 12
    m.model.add(m.has_bishop[0, 0] == 1)
    verdict = verify(board, m.solve())
    assert not verdict and str(verdict) == "not checked: the result has no placement"


@pytest.mark.parametrize(
    ("rules", "placement", "said"),
    [
        (
            Rules(per_row=1),
            [(0, 0), (1, 0)],
            "legal and maximum: 2 bishops (rules: at most 1 a row)",
        ),
        (Rules(per_row=1), [(0, 0), (0, 1)], "illegal: row 0 holds 2 bishops, more than 1"),
        (Rules(per_column=1), [(0, 1), (1, 1)], "illegal: column 1 holds 2 bishops"),
        (Rules(weights=[[1e16, 0.5], [0, 0]]), [(0, 0)], "0.5 short"),
        (Rules(symmetry="mirror"), [(1, 0)], "illegal: mirror symmetry needs a bishop at (1, 1)"),
        (Rules(weights=[[1, 2], [3, 4.5]]), [(1, 0), (1, 1)], "maximum: 2 bishops that total 7.5"),
        (
            Rules(weights=[[1, 2], [3, 4.1]]),
            [(0, 0), (0, 1)],
            "4.1 short: it has 3 and the maximum is 7.1",
        ),
    ],
)
def test_verdicts_under_rules(rules, placement, said):
    assert said in str(verify(empty(2), placement, rules=rules))


@pytest.mark.parametrize(
    ("field", "value"), [("objective", 9), ("objective_bound", 6), ("bound", 1)]
)
def test_false_claims_about_weights_fail(field, value):
    result = solve(empty(2), rules=Rules(weights=[[1, 2], [3, 4]]))
    assert verify(empty(2), result) and not verify(empty(2), replace(result, **{field: value}))


def test_a_maximum_that_time_leaves_unproven_is_not_claimed():
    board, rules = empty(8), Rules(symmetry="half-turn")
    verdict = verify(board, solve(board, rules=rules), time_limit=1e-9)
    assert not verdict and verdict.legal and "time ran out" in str(verdict)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"status": "infeasible"}, "the status says 'infeasible' of a legal placement"),
        ({"status": "best"}, "the status says 'best'"),
        ({"objective": 7}, "it gives an objective, and there are no weights"),
        ({"objective_bound": 7}, "it gives an objective"),
    ],
)
def test_every_claim_in_a_json_result_is_checked(change, fault):
    record = json.loads(solve(read(SAMPLE)).to_json()) | change
    done = cpmodel("verify", SAMPLE, "-", input=json.dumps(record))
    assert done.returncode == 1 and fault in done.stdout


def test_under_weights_the_bound_must_hold_for_lighter_placements_too():
    result = solve(empty(2), rules=Rules(weights=[[5, -1], [-1, -1]]))
    assert result.count == 1 and verify(empty(2), result)
    assert "the bound 1 is below" in str(verify(empty(2), replace(result, bound=1)))
