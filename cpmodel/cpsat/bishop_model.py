"""`BishopModel`: the CP-SAT model, open to side constraints and other objectives."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board import Board, require_board
from cpmodel.board.arrays import Ints, Square, as_tuples
from cpmodel.checking import checked_placement, checked_result
from cpmodel.checking.legality import placement_fault, require_possible, score
from cpmodel.checking.watching import run_watched
from cpmodel.cpsat import protos
from cpmodel.cpsat.attempts import with_own_time_limit
from cpmodel.cpsat.conflict import find_conflict
from cpmodel.cpsat.enumeration import optimal_placements
from cpmodel.cpsat.export import model_text
from cpmodel.cpsat.guarded_model import NAME_PREFIX, GuardedModel
from cpmodel.cpsat.objective import has_fractional_objective
from cpmodel.cpsat.parameters import chooses_the_search
from cpmodel.cpsat.plain import solve_plain
from cpmodel.cpsat.problem import Problem, build_problem
from cpmodel.cpsat.search import find_best, solve_under_rules
from cpmodel.cpsat.variables import ModelIdentity, SquareVariables
from cpmodel.deadlines import stopping_at
from cpmodel.errors import InputError, OutOfTimeError, naming, require_choice, require_whole
from cpmodel.formats.claims import as_squares
from cpmodel.formats.output import replace_file
from cpmodel.formats.writing import MODEL_FORMATS
from cpmodel.limits import QUICK_MODEL, allowed_seconds
from cpmodel.result import Proposal, Request, Result
from cpmodel.rules import Rules, as_number, rules_for


class BishopModel:
    """The CP-SAT model of a board, to which you can add with OR-Tools' own calls.

        m = BishopModel(board)
        m.model.add(m.has_bishop[0, 0] == 1)
        result = m.solve()

    Args:
        board: The board to build the model of.
        rules: Named rules to build into the model.

    Attributes:
        model: A native `CpModel` that maximises the count, or the total of the weights.
        has_bishop: The boolean of each usable (row, column). Fixed bishops have one too, held at
            1, so that a sum over a row or a region counts them.
    """

    def __init__(self, board: Board, *, rules: Rules | None = None) -> None:
        require_board(board)
        started = perf_counter()
        self.board = board
        self.rules = rules_for(board, rules)
        require_possible(board, self.rules)
        self._problem = build_problem(board, self.rules)
        # From here on, `_problem.model` shows the user's changes too. `_snapshot` gives a copy.
        self.model: cp_model.CpModel = GuardedModel(
            self._problem.model, self._problem.graph.squares
        )
        self.has_bishop: Mapping[Square, cp_model.IntVar]
        self.has_bishop = SquareVariables(self.model, board, self._problem.graph.squares)
        self._imprint = protos.Imprint(self.model)
        self._build_seconds = perf_counter() - started

    def solve(
        self,
        *,
        time_limit: float | None = None,
        on_solution: Callable[[Result], object] | None = None,
        hint: Result | Iterable[Square] | None = None,
        **parameters: Any,
    ) -> Result:
        """Solve the model as it stands.

        Args:
            time_limit: The most seconds to take.
            on_solution: A function to call with a result for each better placement. If it raises
                StopIteration, the solve ends and returns its best result.
            hint: An earlier result, or a list of (row, column), to start from. The model need not
                allow it. For this solve, it replaces any hint of `model.add_hint`.
            **parameters: CP-SAT's parameters, such as `num_workers=1`.

        Returns:
            A checked `Result`. Its `count` and `bound` are always about bishops. Under another
            objective, `status` is about that objective, whose value and bound are in `objective`
            and `objective_bound`.

        Raises:
            KeyboardInterrupt: On Ctrl-C. Its attribute `result` holds the best that was found.
        """
        deadline = perf_counter() + allowed_seconds(time_limit)
        started = perf_counter() - self._build_seconds
        request = with_own_time_limit(Request(deadline, rules=self.rules, parameters=parameters))
        hinted = None if hint is None else self._solution_like(hint)
        is_changed = True  # Until the model has been looked at, nothing is known of it.

        def run(request: Request) -> Proposal:
            nonlocal is_changed
            is_changed = not self._imprint.matches(self.model)
            is_as_built = not (is_changed or protos.has_advice(self.model))
            may_sift = not chooses_the_search(parameters)
            if is_as_built and may_sift and len(self.has_bishop) > QUICK_MODEL:
                return completed(_solve_as_built(self._problem, request))
            if perf_counter() > request.deadline and len(self.has_bishop) > QUICK_MODEL:
                raise OutOfTimeError  # Even a copy of so large a model takes long.
            problem = self._snapshot(is_changed)
            if hinted is not None:
                protos.set_hint(problem.model, hinted)
            return completed(find_best(problem, request, may_sift))

        def completed(found: Proposal | None) -> Proposal:
            """Where any legal placement will do, there is one, and it is as good as the hint."""
            if is_changed or parameters.get("fix_variables_to_their_hinted_value"):
                return found or _nothing_found(self._problem)
            if found is None or found.squares is None:
                found = _solve_as_built(self._problem, Request(deadline=0, rules=self.rules))
            return found if hinted is None else _no_worse_than(hinted, self._problem, found)

        def checked(proposal: Proposal) -> Result:
            result = checked_result(self.board, self.rules, proposal, "cpsat", started, is_changed)
            return replace(result, solved_model=ModelIdentity(self.model))

        return run_watched(lambda: request, run, checked, completed, on_solution)

    def placements(
        self, *, limit: int | None = None, time_limit: float | None = None
    ) -> Iterator[tuple[Square, ...]]:
        """List each optimal placement once or, with the objective cleared, each feasible one.

        Args:
            limit: The most placements to list.
            time_limit: The most seconds of search. When they run out, the iterator raises a
                TimeoutError after the placements that it found.

        Returns:
            A lazy iterator of placements, each a tuple of (row, column) in reading order.
        """
        if limit is not None:
            require_whole("the limit", limit, least=0)
        if has_fractional_objective(self.model):
            raise InputError("ties need exact totals: scale the objective to whole numbers")
        found = optimal_placements(self._snapshot(), allowed_seconds(time_limit))
        return (
            as_tuples(checked_placement(self.board, self.rules, bishops, "cpsat"))
            for bishops in islice(found, limit)
        )

    def conflict(self, *, time_limit: float | None = None) -> tuple[str, ...]:
        """Find the constraints that make the model infeasible.

        Name constraints with `.with_name(...)`. Those that share a name count as one, and one
        without a name is described.

        Args:
            time_limit: The most seconds to take, after which a TimeoutError is raised.

        Returns:
            The names of constraints that cannot all hold, though without any one of them the rest
            can. A feasible model gives ().
        """
        deadline = perf_counter() + allowed_seconds(time_limit)
        try:
            with stopping_at(deadline):
                return find_conflict(self._snapshot(), deadline)
        except OutOfTimeError:  # Inside a solve's callback, this error would end that solve.
            raise TimeoutError("time ran out before a minimal conflict was found") from None

    def export(self, path: str | PathLike[str]) -> None:
        """Write the model as it stands to a file, for another solver.

        Args:
            path: A name that ends in .lp, for CPLEX LP, or .pbtxt, for CP-SAT's text format.
        """
        suffix = Path(path).suffix.lower()
        problem = self._snapshot()
        with naming(str(path)):
            require_choice("suffix", suffix, MODEL_FORMATS)
            text = model_text(problem, MODEL_FORMATS[suffix])
            replace_file(Path(path), text.encode())

    def _solution_like(self, hint: Result | Iterable[Square]) -> Ints | None:
        """The value of each square's variable, or None for a result without a placement."""
        if isinstance(hint, Result) and hint.count is None:
            return None
        bishops = hint.placement_array if isinstance(hint, Result) else as_squares(hint)
        on_the_board = ((bishops >= 0) & (bishops < self.board.shape)).all(axis=1)
        return self._problem.solution_for(bishops[on_the_board])

    def _snapshot(self, is_changed: bool | None = None) -> Problem:
        """A copy of the model as it stands, which a search or an export is free to change."""
        if is_changed is None:
            is_changed = not self._imprint.matches(self.model)
        model = self.model.clone()
        if model.name.startswith(NAME_PREFIX):
            model.proto.clear_name()
        if is_changed:
            protos.require_valid(model)
        return replace(self._problem, model=model, is_changed_by_hand=is_changed)


def _solve_as_built(problem: Problem, request: Request) -> Proposal:
    """Without changes, the `cpsat` engine can do the work. It has no need of the whole model."""

    def with_solution(proposal: Proposal) -> Proposal:
        if proposal.squares is None:  # On a small board, a bound comes before any placement.
            return proposal
        bishops = np.concatenate([problem.board.fixed_array, proposal.squares])
        return replace(proposal, solution=problem.solution_for(bishops))

    engine = solve_under_rules if problem.rules else solve_plain
    inner = replace(request, on_progress=lambda found: request.on_progress(with_solution(found)))
    return with_solution(engine(problem.board, inner))


def _no_worse_than(hinted: Ints, problem: Problem, found: Proposal) -> Proposal:
    """`found`, with the hint in place of its placement if the hint is legal and better."""
    board, rules = problem.board, problem.rules
    bishops, own = problem.graph.squares[hinted == 1], problem.graph.squares[found.solution == 1]
    reached = score(rules, bishops)
    if reached <= score(rules, own) or placement_fault(board, rules, bishops):
        return found
    total = as_number(reached) if rules.has_weights else None
    placed = bishops[board.usable[*bishops.T]]
    is_optimal = False if rules.has_weights else None
    return replace(found, squares=placed, solution=hinted, objective=total, is_optimal=is_optimal)


def _nothing_found(problem: Problem) -> Proposal:
    return Proposal(None, problem.most_bishops - len(problem.board.fixed_array), perf_counter())


def exported_text(board: Board, rules: Rules, format: str) -> str:
    """The model of a board under named rules, in the format "lp" or "cpsat"."""
    rules = rules_for(board, rules)
    require_possible(board, rules)
    return model_text(build_problem(board, rules), format)
