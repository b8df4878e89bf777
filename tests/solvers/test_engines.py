"""The contract that every engine keeps."""

from itertools import product

import numpy as np
import pytest
from helpers import ENGINES, ROOT, SAMPLE, boards, brute_force, cpmodel, empty, is_legal, save
from hypothesis import given, settings

from cpmodel import Board, InputError, Rules, TooLargeError, family_board, random_board, read, solve

every_engine = pytest.mark.parametrize("engine", ENGINES)


def proven_count(board, engine):
    result = solve(board, engine)
    assert (result.status, result.engine) == ("optimal", engine)
    assert result.count == result.bound == len(result.placement)
    assert list(result.placement) == sorted(result.placement)
    assert is_legal(board, result.placement)
    return result.count


@pytest.mark.parametrize("engine", [name for name in ENGINES if name != "cpsat-textbook"])
@pytest.mark.slow
def test_every_board_up_to_3_by_3(engine):
    for rows, columns in product((1, 2, 3), repeat=2):
        for bits in product((0, 1), repeat=rows * columns):
            board = Board.from_array(np.reshape(bits, (rows, columns)))
            assert proven_count(board, engine) == brute_force(board)


@every_engine
@given(board=boards())
def test_any_mix_of_squares_against_brute_force(engine, board):
    assert proven_count(board, engine) == brute_force(board)


@every_engine
@settings(max_examples=25)
@given(board=boards(most=(5, 5)))
@pytest.mark.slow
def test_turning_and_mirroring_change_nothing(engine, board):
    views = [np.rot90(side, k) for side in (board.squares, board.squares.T) for k in range(4)]
    assert len({proven_count(Board(view), engine) for view in views}) == 1


@every_engine
def test_empty_rectangles_follow_the_formula(engine):
    for m, n in product(range(1, 7), repeat=2):
        both_even = m % 2 == n % 2 == 0
        expected = max(m, n) if 1 in (m, n) else m + n - 1 - (m == n or both_even)
        assert proven_count(empty(m, n), engine) == expected


@every_engine
def test_the_judges_published_answers(engine):
    assert proven_count(read(SAMPLE), engine) == 7
    assert proven_count(Board.parse("5 1 3 3", format="boj2570"), engine) == 10
    algospot = "1\n8\n" + "*.*.*.*.\n.*.*.*.*\n" * 4
    assert proven_count(Board.parse(algospot, format="algospot"), engine) == 7


@every_engine
def test_attacks_pass_holes_and_stop_at_walls(engine):
    assert proven_count(Board.parse(".HH\nHHH\nHH."), engine) == 1
    assert proven_count(Board.parse(".HH\nHWH\nHH."), engine) == 2


@every_engine
def test_a_fixed_bishop_stays_even_where_it_costs(engine):
    board = Board.parse("H.H\nBH.\nH.H")
    assert (1, 0) in solve(board, engine).placement
    assert proven_count(Board.parse(".H.\nHBH\nHHH"), engine) == 1


# The textbook model's several workers race each other.
@pytest.mark.parametrize("engine", [name for name in ENGINES if name != "cpsat-textbook"])
def test_the_same_board_gives_the_same_placement(engine):
    board = random_board(7, seed=3)
    assert solve(board, engine).placement == solve(board, engine, threads=1).placement


@every_engine
@pytest.mark.parametrize("limit", [1e-9, 0.03])
def test_a_time_limit_leaves_a_decent_placement_and_a_true_bound(engine, limit):
    board = random_board(200, usable=0.4, seed=1)
    maximum = solve(board, "matching").count
    result = solve(board, engine, time_limit=limit)
    assert is_legal(board, result.placement)
    assert result.count <= maximum <= result.bound <= 400
    if engine in ("cpsat", "matching"):
        assert result.count >= 0.9 * maximum
    elif limit < 1e-6:  # A baseline has only what its own search found.
        assert result.count == 0
    is_proven = result.count == result.bound and engine != "cpsat-textbook"
    assert (result.status == "optimal") == is_proven


@every_engine
def test_no_board_is_too_deep(engine):
    assert solve(empty(1, 3000), engine).count == 3000


@pytest.mark.parametrize("path", sorted(ROOT.glob("instances/*.txt")), ids=lambda path: path.stem)
def test_the_instances_have_their_answers(path):
    assert proven_count(read(path), "cpsat") == int(path.with_suffix(".ans").read_text())


def test_each_search_visits_fewer_nodes_than_the_one_before():
    searches = ["backtracking-unsplit", "backtracking", "backtracking-diagonal"]
    unsplit, split, diagonal = (solve(empty(6), engine).nodes for engine in searches)
    assert unsplit > 10 * split > 100 * diagonal > 0


def test_the_bottleneck_family_is_hard_for_the_diagonal_search():
    hard = solve(family_board("bottleneck", 24), "backtracking-diagonal")
    assert hard.nodes > 100 * solve(empty(24), "backtracking-diagonal").nodes


def test_cpsat_gives_one_placement_on_a_larger_board_whatever_the_threads():
    board = random_board(50, seed=2)
    assert len({solve(board, threads=threads).placement for threads in (1, 2, 2, 8)}) == 1


@pytest.mark.parametrize("engine", ENGINES[:-1])
def test_a_board_past_the_limit_is_refused_with_the_engine_to_use(engine):
    squares = np.ones((1800, 1500), np.uint8)
    squares[::6] = 2  # With so many walls, sifting leaves nothing out.
    with pytest.raises(TooLargeError, match=rf"{engine} takes up to .* 2,250,000; .*matching"):
        solve(Board(squares), engine)


def test_matching_has_a_limit_too():
    with pytest.raises(TooLargeError, match="no engine takes it"):
        solve(Board(np.ones((1, 7_000_000), bool)), "matching")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "cp"}, "choose from cpsat, backtracking"),
        ({"time_limit": 0}, "positive"),
        ({"time_limit": float("nan")}, "positive"),
        ({"time_limit": "3"}, "positive"),
        ({"threads": 0}, "threads"),
        ({"rules": {"per_row": 1}}, "must be a Rules"),
        ({"engine": "matching:num_workers=1"}, "takes no parameters; cpsat and cpsat-textbook do"),
        ({"engine": "cpsat:workers=1"}, "no parameter 'workers'"),
        ({"engine": "cpsat:num_workers=two"}, "cannot be 'two'"),
        ({"engine": "cpsat:num_workers=-1"}, "rejects a parameter"),
        ({"engine": "cpsat:search_branching=best"}, "cannot be 'best'"),
        ({"engine": "cpsat:num_workers"}, "such as num_workers=8"),
    ],
)
def test_bad_arguments_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        solve(empty(2), **options)


def test_a_list_is_not_a_board():
    with pytest.raises(InputError, match=r"Board\.from_array"):
        solve([[1]])


@every_engine
def test_on_solution_hears_of_each_better_placement_and_of_the_last(engine):
    seen = []
    result = solve(random_board(6, usable=0.8, seed=2), engine, on_solution=seen.append)
    counts = [each.count for each in seen]
    assert counts == sorted(set(counts)) and counts[-1] == result.count
    assert all(each.bound >= result.count for each in seen)
    assert engine != "matching" or len(seen) == 1


@pytest.mark.parametrize(
    ("engine", "rules"),
    [
        ("backtracking", None),
        ("cpsat", Rules(per_row=1, per_column=1)),
        ("cpsat-textbook", Rules(per_row=1, weights=np.arange(48 * 48).reshape(48, 48) % 17)),
    ],
)
def test_an_interrupt_carries_the_checked_result(engine, rules):
    seen = []

    def interrupt(result):
        seen.append(result)
        raise KeyboardInterrupt

    board = random_board(48, usable=0.15, seed=1)
    with pytest.raises(KeyboardInterrupt) as caught:
        solve(board, engine, rules=rules, on_solution=interrupt)
    result = caught.value.result
    assert is_legal(board, result.placement) and result.count <= result.bound
    assert (result.objective or result.count) >= (seen[0].objective or seen[0].count)


def test_with_no_engine_named_only_a_very_large_plain_board_goes_to_matching(tmp_path):
    assert [solve(empty(150, columns)).engine for columns in (200, 201)] == ["cpsat", "matching"]
    large = empty(150, 201)
    assert solve(large, "cpsat").engine == solve(large, rules=Rules(per_row=1)).engine == "cpsat"
    done = cpmodel("solve", save(large, tmp_path / "large.txt"), "--json")
    assert '"engine": "matching"' in done.stdout and not done.stderr
