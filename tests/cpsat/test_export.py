"""Exported models, read back by CP-SAT and by a second solver."""

import pytest
from helpers import SAMPLE, cpmodel, empty, python, save
from ortools.sat.python import cp_model

from cpmodel import BishopModel, Board, InputError, Rules, random_board, read, solve


def scip(folder, *names):
    """The optimum of each LP file. In a process of its own, since OR-Tools carries another SCIP."""
    done = python(
        f"import pyscipopt\nfor name in {names}:\n"
        "    m = pyscipopt.Model(); m.hideOutput(); m.readProblem(name); m.optimize()\n"
        "    m.writeBestSol(name + '.sol'); print(round(m.getObjVal(), 6))",
        cwd=folder,
    )
    return list(map(float, done.stdout.split()))


def cp_sat(text):
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    assert model.proto.parse_text_format(text)
    solver.parameters.catch_sigint_signal = False
    assert solver.solve(model) == cp_model.OPTIMAL
    return solver.objective_value


def models():
    yield from map(BishopModel, [read(SAMPLE.with_stem("mixed")), random_board(25), Board([[0]])])
    weights = [[(3 * r + c * c) % 7 / 10 - 0.1 for c in range(5)] for r in range(5)]
    yield BishopModel(empty(5), rules=Rules(per_row=2, symmetry="mirror", weights=weights))
    for sign in (1, -1):
        m = BishopModel(empty(4))
        x, model = m.has_bishop, m.model
        # Names that are keywords, numbers or each other's twins, or that would start a section.
        top, flag = model.new_int_var(-3, 9, "end"), model.new_bool_var("x_0_0")
        spare = model.new_int_var(2, 5, "1e5\nBinary é")
        model.add(top == sum(x[0, c] for c in range(4)) - 1).with_name("top: row <= 1")
        model.add_linear_constraint(sum(x.values()) + spare, 6, 8).with_name("top: row <= 1")
        model.add(top <= 0).only_enforce_if([flag, ~x[3, 0]])
        model.add(spare == 4).only_enforce_if(~flag)
        model.add_implication(x[3, 0], x[1, 1])
        model.add_bool_or([~x[0, 1], x[2, 0]])
        model.add_exactly_one([x[3, 1], ~x[3, 2], flag])
        model.add(x[0, 3] != 0)
        model.minimize(sign * (2.5 * top + 3 * flag - spare + sum(x.values())) + 10)
        yield m
    m = BishopModel(empty(3))
    x, model = m.has_bishop, m.model
    model.new_bool_var("never used")
    wide = model.new_int_var(0, 10**9, "w" * 150)
    model.add(wide == 3 * x[0, 0] + x[0, 1]).with_name("c" * 150)
    model.add(wide <= 1).only_enforce_if(x[0, 2])
    model.maximize(wide + 2 * x[0, 2] + 5 * ~x[2, 2])
    yield m
    m = BishopModel(empty(3))
    m.model.proto.objective.domain.extend([-3, 0])  # CP-SAT holds the negated count.
    yield m


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_other_solvers_find_the_same_optimum(tmp_path):
    optima = []
    for number, m in enumerate(models()):
        result = m.solve()
        optima.append(result.count if result.objective is None else result.objective)
        m.export(tmp_path / f"{number}.lp")
        m.export(tmp_path / "m.pbtxt")
        text = (tmp_path / "m.pbtxt").read_text("utf-8")
        assert cp_sat(text) == pytest.approx(optima[-1])
        assert all(f'"x_{row}_{column}"' in text for row, column in m.has_bishop)
    assert scip(tmp_path, *(f"{number}.lp" for number in range(len(optima)))) == optima


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (
            lambda model, x: model.add_all_different(x).with_name("distinct"),
            "'distinct' \\(all_diff",
        ),
        (lambda model, x: model.add(sum(x) != 1), "unnamed constraint 1: linear"),
        (
            lambda model, x: model.new_int_var_from_domain(
                cp_model.Domain.from_values([1, 5]), "gap"
            ),
            "'gap'",
        ),
    ],
)
def test_what_lp_cannot_express_is_refused_by_name(add, message, tmp_path):
    m = BishopModel(empty(1, 2))
    add(m.model, list(m.has_bishop.values()))
    with pytest.raises(InputError, match=message):
        m.export(tmp_path / "m.lp")
    with pytest.raises(InputError, match=r"choose from \.lp, \.pbtxt"):
        m.export(tmp_path / "m.mps")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_command_exports_rules_and_verify_reads_the_solvers_solution(tmp_path):
    board = save(random_board(9), tmp_path / "board.txt")
    rules = ["--per-row", 1, "--per-column", 2]
    best = solve(random_board(9), rules=Rules(per_row=1, per_column=2)).count
    assert cp_sat(cpmodel("export", board, "--to", "cpsat", *rules).stdout) == best
    cpmodel("export", board, "--out", tmp_path / "m.lp", *rules)
    assert scip(tmp_path, "m.lp") == [best]
    done = cpmodel("verify", board, tmp_path / "m.lp.sol", *rules)
    assert done.returncode == 0 and done.stdout.startswith(f"legal and maximum: {best} bishops (")


def test_a_plain_models_rows_keep_their_names():
    assert cpmodel("export", "--to", "lp", input="B.\nH.").stdout == (
        "Maximize\n bishops: x_0_0 + x_0_1 + x_1_1\nSubject To\n"
        " diagonal_0: x_0_0 + x_1_1 <= 1\n diagonal_1: x_0_1 <= 1\n"
        " anti_0: x_0_0 <= 1\n anti_1: x_0_1 <= 1\n anti_2: x_1_1 <= 1\n"
        " fixed_0_0: x_0_0 = 1\nBinary\n x_0_0 x_0_1 x_1_1\nEnd\n"
    )


def test_export_converts_boards():
    assert cpmodel("export", "--to", "boj", input=".H\n..\n").stdout == "2\n1 0\n1 1\n"
    assert "cannot hold" in cpmodel("export", "--to", "boj", input=".W\n").stderr
    assert cpmodel("export", "--to", "boj2570", input=".W\n..\n").stdout == "2\n1\n1 2\n"
    assert cpmodel("export", "--to", "algospot", input=".W\n..\n").stdout == "1\n2\n.*\n..\n"
    assert "cannot hold rules" in cpmodel("export", "--to", "boj", "--per-row", 1, input=".").stderr


def test_lp_files_keep_to_what_every_solver_reads(tmp_path):
    *_, m, _ = models()
    m.export(tmp_path / "m.lp")
    text = (tmp_path / "m.lp").read_text()
    assert "+ 5 constant" in text and " 1 <= constant <= 1" in text
    assert max(map(len, text.split())) <= 100 and "000000" not in text


def test_a_big_m_that_stays_large_gets_a_warning(tmp_path):
    m = BishopModel(empty(2))
    wide = m.model.new_int_var(0, 10**9, "wide")
    m.model.add(wide <= 3).only_enforce_if(m.has_bishop[0, 0]).with_name("cap")
    with pytest.warns(RuntimeWarning, match="'cap' needs a big M of 999,999,997"):
        m.export(tmp_path / "m.lp")
