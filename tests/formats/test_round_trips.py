"""A saved table comes back equal or is refused, and a damaged one is refused."""

import csv
import io
import json
from contextlib import suppress
from functools import partial
from itertools import product
from random import Random

import numpy as np
import pandas as pd
import pytest

from cpmodel import Board, InputError, read, read_weights


def with_csv_module(table, **options):
    csv.writer(text := io.StringIO(), **options).writerows(table.tolist())
    return text.getvalue()


def with_savetxt(table, **options):
    np.savetxt(text := io.StringIO(), table, **options)
    return text.getvalue()


def with_pandas(table, method, **options):
    return getattr(pd.DataFrame(table), method)(**options)


def writers():
    """Each way to save an array as text, and whether it may put pandas' labels between spaces."""
    for header, index in product([False, True], repeat=2):
        labels = {"header": header, "index": index}
        yield partial(with_pandas, method="to_string", **labels), header or index
        for sep, quoting in product(",;\t| ", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL]):
            save = partial(with_pandas, method="to_csv", sep=sep, quoting=quoting, **labels)
            yield save, sep == " " and (header or index)
            if sep in ";\t":
                yield partial(save, decimal=",", na_rep="NA"), False
    yield partial(with_pandas, method="to_csv", index_label="id"), False
    for indent in (0, 2):
        yield partial(with_pandas, method="to_json", orient="values", indent=indent), False
    for fmt, delimiter, header in product(["%.18e", "%g", "%7.2f"], ",; \t", ["", "a b"]):
        yield partial(with_savetxt, fmt=fmt, delimiter=delimiter, header=header), False
    for dialect, quoting in product(csv.list_dialects(), [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC]):
        yield partial(with_csv_module, dialect=dialect, quoting=quoting), False
    for show in (repr, str, lambda table: json.dumps(table.tolist())):
        yield show, False


def random_tables(seed):
    """A board and its weights, each as an array. Seeds go through the shapes from 1×1 to 5×5."""
    random = np.random.default_rng(seed)
    usable = random.random((1 + seed % 5, 1 + seed // 5 % 5)) < 0.6
    usable.flat[random.integers(usable.size)] |= seed % 7 > 0
    weights = random.choice([0, 1, 2, 3, 17, -4, 250, *[0.5, -1.25] * (seed % 2)], usable.shape)
    if seed % 3 == 0 and usable.any():
        weights = np.where(usable, weights, np.nan)
    return usable.astype([int, bool, float][seed // 2 % 3]), weights


def assert_comes_back(path, table, usable, is_weights):
    try:
        found = read_weights(path, Board(usable)) if is_weights else read(path).squares
    except InputError as error:
        assert min(table.shape) < 3, (str(error), path.read_bytes()[:999])
        return
    matters = usable.astype(bool) | (not is_weights)
    assert found.shape == table.shape and (found == table)[matters].all(), path.read_bytes()[:999]


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 100))]
)
def test_whatever_is_saved_as_text_comes_back(seed, tmp_path):
    (usable, weights), path = random_tables(seed), tmp_path / "table.txt"
    for write, has_labels_between_spaces in writers():
        path.write_text(write(weights), newline="")
        assert_comes_back(path, weights, usable, is_weights=True)
        path.write_text(text := write(usable), newline="")
        # These are the two exceptions. Both are read as the judge would read them.
        stands_as_it_is = has_labels_between_spaces and set(text) <= set('01" \r\n')
        is_judges_1x1 = usable.shape == (2, 1) and usable[0, 0]
        if not (stands_as_it_is or is_judges_1x1):
            assert_comes_back(path, usable, usable, is_weights=False)


@pytest.mark.usefixtures("calamine")
@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
@pytest.mark.parametrize(
    "seed", [1, 12, *(pytest.param(n, marks=pytest.mark.slow) for n in range(13, 38))]
)
def test_whatever_is_saved_as_a_workbook_comes_back(seed, suffix, tmp_path):
    (usable, weights), path = random_tables(seed), tmp_path / f"table.{suffix}"
    for table, header, index in product([usable, weights], [False, True], [False, True]):
        pd.DataFrame(table).to_excel(str(path), header=header, index=index)
        if table is weights or usable.shape != (2, 1):
            assert_comes_back(path, table, usable, is_weights=table is weights)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.slow
def test_a_damaged_cell_or_edge_is_refused(seed, tmp_path):
    random, path = Random(seed), tmp_path / "table.csv"
    height, width = random.randint(3, 5), random.randint(3, 5)
    everything, cell = slice(None), (random.randrange(height), random.randrange(width))
    places = [cell, (0, 0), (0, everything), (-1, everything), (everything, 0), (everything, -1)]
    damages = ["#N/A", "#DIV/0!", "nan", "?", "x1", "1..", "0.5", "7"]
    accepted = []
    for is_weights, header, index, place in product(*[[False, True]] * 3, places):
        for damage in damages[:-2] if is_weights else damages:
            values = [4, 9, 2.5] if is_weights else [0, 1]
            table = np.array([random.choices(values, k=width) for _ in range(height)], object)
            table[place] = damage
            pd.DataFrame(table).to_csv(path, header=header, index=index, sep=random.choice(",;\t "))
            with suppress(InputError):
                read_weights(path, Board(np.ones(table.shape))) if is_weights else read(path)
                accepted.append(path.read_text())
    assert not accepted


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(n, marks=pytest.mark.slow) for n in range(8, 60))]
)
def test_labels_are_kept_and_never_misplace_a_value(seed, tmp_path):
    random, path = np.random.default_rng(seed), tmp_path / "table.csv"
    height, width = random.integers(3, 13, 2)
    usable = random.random((height + 1, width + 1)) < 0.8
    usable[0, 0] = False  # So an empty corner could be the cell of this hole.
    weights = random.integers(20, 90, (height, width))
    board = Board(usable[:height, :width])

    def labels(count):
        return [range(count), range(count, 0, -1), range(10, 10 + 10 * count, 10)]

    def saved(table, rows, columns, corner):
        frame = pd.DataFrame(table, rows, columns)
        frame.to_csv(path, index_label=corner, sep=random.choice(list(",;\t")))
        return path

    for rows, columns, corner in product(labels(height), labels(width), ["", "metre"]):
        assert (read_weights(saved(weights, rows, columns, corner), board) == weights).all()
        assert read(saved(board.usable * 1, rows, columns, corner)) == board, path.read_text()
    for corner, larger in product(["", "metre"], [usable, usable[:height], usable[:, :width]]):
        for columns in (range(width), range(1, width + 1), list("ABCDEFGHIJKL"[:width])):
            with pytest.raises(InputError, match="inside its labels"):
                read_weights(saved(weights, range(height), columns, corner), Board(larger))

    def shuffled(count, stem):
        return [f"{stem}{number}" for number in np.roll(range(count), random.integers(1, count))]

    for corner, stem in product(["", "metre"], ["", "id"]):
        for rows, columns in [
            (range(height), shuffled(width, stem)),
            (shuffled(height, stem), range(width)),
        ]:
            with pytest.raises(InputError, match=r"out of order.*sort them"):
                read_weights(saved(weights, rows, columns, corner), board)
            with pytest.raises(InputError, match=r"out of order.*sort them"):
                read(saved(board.usable * 1, rows, columns, corner))


@pytest.mark.parametrize(
    ("text", "board", "total"),
    [
        ("1\n7\n", ".", 7),
        ("1\n7\n", ".\n.", 8),
        ("1,2,3\n2,3,4\n3,4,5\n", "...\n...\n...", 27),
        (",2,3\n4,5,6\n7,8,9\n", "H..\n...\n...", 44),
        ("3 3\n,1,2\n1,2,3\n2,3,4\n", "H..\n...\n...", 18),
    ],
)
def test_weights_that_only_look_like_labels_or_a_size(text, board, total, tmp_path):
    (tmp_path / "w.csv").write_text(text)
    assert read_weights(tmp_path / "w.csv", Board.parse(board)).sum() == total
