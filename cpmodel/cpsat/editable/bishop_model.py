"""`BishopModel`: the CP-SAT model, to which a user adds side constraints and other objectives."""

import math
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
from cpmodel.board.arrays import Ints, Square, as_tuples, positions_in
from cpmodel.checking import checked_placement, checked_result
from cpmodel.checking.checked_run import run_checked
from cpmodel.checking.legality import off_board, require_possible
from cpmodel.cpsat import parameters as cpsat_parameters
from cpmodel.cpsat import protos
from cpmodel.cpsat.building.board_model import BoardModel, build_board_model
from cpmodel.cpsat.building.problem import Problem, read_changed_model, solution_for
from cpmodel.cpsat.editable import lineage
from cpmodel.cpsat.editable.conflict import constraints_by_name, find_conflict
from cpmodel.cpsat.editable.enumeration import optimal_placements
from cpmodel.cpsat.editable.export import model_text
from cpmodel.cpsat.editable.final_check import require_a_solution, seconds_to_check
from cpmodel.cpsat.editable.guarded_model import GuardedModel
from cpmodel.cpsat.editable.variables import SquareVariables, helper_names
from cpmodel.cpsat.editable.verifying import verdict_on
from cpmodel.cpsat.objective import has_fractional_objective
from cpmodel.cpsat.search.route import find_best
from cpmodel.errors import InputError, OutOfTimeError, naming, quote, require_choice, require_whole
from cpmodel.formats.claims import as_squares
from cpmodel.formats.output import replace_file
from cpmodel.formats.writing import MODEL_FORMATS
from cpmodel.graph.packing import most_bishops
from cpmodel.graph.quick_answer import completed
from cpmodel.limits import allowed_cores, allowed_seconds, start_the_clock
from cpmodel.result import Proposal, Request, Result
from cpmodel.rules import NO_RULES, Rules, rules_for
from cpmodel.stopping.deadline import NO_DEADLINE, Deadline
from cpmodel.stopping.imports import load
from cpmodel.verdict import Verdict

SECONDS_TO_READ = 1  # A changed model has no answer until it is read, so this may pass the limit.
_RULES_WITH_CONSTRAINTS = {"per_row", "per_column", "symmetry"}


class BishopModel:
    """The CP-SAT model of a board, to which you can add with OR-Tools' own calls.

        m = BishopModel(board)
        m.model.add(m.has_bishop[0, 0] == 1)
        result = m.solve()

    It can be pickled, to save it or to send it to other processes.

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
        rules = rules_for(board, rules)
        require_possible(board, rules)
        built = build_board_model(board, rules)
        self._imprint, squares = protos.Imprint(built.model), built.graph.squares
        self.model: cp_model.CpModel = GuardedModel(built.model, lineage.of_squares(squares))
        self._built = replace(built, model=self.model)  # A search gets only a `_copy` of it.
        self._variables = SquareVariables(self.model, board, squares)
        self.has_bishop: Mapping[Square, cp_model.IntVar] = self._variables
        self._build_seconds = perf_counter() - started

    @property
    def rules(self) -> Rules:
        """The named rules whose constraints are still in the model, as they were built."""
        return self._copy(self._is_changed()).rules

    def total(self, what: Any = ...) -> cp_model.LinearExpr:
        """The number of bishops, in all or in a region, or their total cost, as an expression.

            m.model.add(m.total(np.s_[0, :]) <= 2)  # At most two in the top row.
            m.model.minimize(m.total(costs))

        Args:
            what: An index such as `np.s_[:3, :3]`; or a mask or a table of numbers in the board's
                shape, as an array or a DataFrame. Holes and walls are passed over, and may be NaN.
                Fixed bishops count. For a constraint, the table must hold whole numbers.
        """
        return self._variables.total(what)

    def solve(
        self,
        *,
        time_limit: float | None = None,
        threads: int | None = None,
        on_solution: Callable[[Result], object] | None = None,
        hint: Result | Iterable[Square] | None = None,
        **parameters: Any,
    ) -> Result:
        """Solve the model as it stands.

        Args:
            time_limit: The most seconds to take.
            threads: The most cores to use; by default, all. Give 1 to run several solves at once.
            on_solution: A function to call with a result for each better placement. If it raises
                StopIteration, the solve ends and returns its best result.
            hint: An earlier result, or a placement as for `verify`, to start from. If it is legal,
                the result is at least as good. For this solve, it replaces `model.add_hint`'s.
            **parameters: CP-SAT's parameters, such as `relative_gap_limit=0.01`.

        Returns:
            A checked `Result`. Its `count` and `bound` are always about bishops. Under another
            objective, `status` is about that objective, whose value and bound are in `objective`
            and `objective_bound`.

        Raises:
            KeyboardInterrupt: On Ctrl-C. Its attribute `result` holds the best that was found.
            CheckError: The result breaks the model as you wrote it. That is a fault in cpmodel.
        """
        if time_limit is not None:
            load("scipy.sparse")  # Loading it must not use up a short limit.
        deadline = start_the_clock(
            allowed_seconds(time_limit), cpsat_parameters.checked(parameters)
        )
        hinted = None if hint is None else self._hinted_squares(hint)
        # Until the model has been looked at, nothing is known of it.
        is_changed, rules = True, NO_RULES
        as_written: cp_model.CpModel | None = None  # `on_solution` may change `self.model`.
        helpers: dict[str, int] = {}

        def run(request: Request) -> Proposal:
            nonlocal is_changed, rules, as_written
            if self._is_changed():
                as_written = cp_model.CpModel.clone(self.model)
                helpers.update(helper_names(as_written, len(self.has_bishop)))
                seconds = max(deadline.remaining() - seconds_to_check(as_written), 0)
                request = replace(request, deadline=deadline.ending_in(seconds))
            else:
                is_changed, rules = False, self._built.rules
            is_advised = hinted is not None or protos.has_advice(self.model)
            problem = Problem(self.board, rules)
            if is_changed or is_advised or cpsat_parameters.chooses_the_search(parameters):
                written = self._valid_copy(is_changed)
                rules = written.rules
                try:
                    problem = _as_problem(written, is_changed, hinted, request.deadline)
                except OutOfTimeError:
                    return after_interrupt(None)
            return find_best(problem, request).as_proposal()

        def after_interrupt(latest: Proposal | None) -> Proposal:
            if not (is_changed or parameters.get("fix_variables_to_their_hinted_value")):
                return completed(self.board, rules, latest)
            most = most_bishops(self.board, rules) - len(self.board.fixed_array)
            return latest or Proposal(None, most)

        def check(proposal: Proposal) -> Result:
            seconds = self._build_seconds + deadline.elapsed()
            proposal = replace(proposal, build_seconds=self._build_seconds + proposal.build_seconds)
            result = checked_result(self.board, rules, proposal, "cpsat", seconds, is_changed)
            if result.count is None:
                return result
            squares = self._built.graph.squares
            solution = solution_for(squares, result.placement_array, proposal.helper_values)
            values = dict(zip(helpers, solution[list(helpers.values())].tolist(), strict=True))
            made_by = lineage.lineage_of(self.model.proto)
            return replace(result, solution=solution, helpers=values, lineage=made_by)

        def check_last(result: Result) -> None:
            if as_written is not None:
                require_a_solution(as_written, result)

        request = Request(deadline, allowed_cores(threads), parameters=parameters)
        return run_checked(lambda: request, run, check, after_interrupt, on_solution, check_last)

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
        is_changed = self._is_changed()
        if has_fractional_objective(self.model):
            raise InputError("ties need exact totals: scale the objective to whole numbers")
        written = self._valid_copy(is_changed)
        problem = _as_problem(written, is_changed)
        found = optimal_placements(problem, allowed_seconds(time_limit), limit or math.inf)
        return (
            as_tuples(checked_placement(self.board, written.rules, bishops, "cpsat"))
            for bishops in islice(found, limit)
        )

    def conflict(self, *, time_limit: float | None = None) -> tuple[str, ...]:
        """Find the constraints that make the model infeasible.

        Name constraints with `.with_name(...)`. Those that share a name count as one, and one
        without a name is described.

        Args:
            time_limit: The most seconds to take, after which a TimeoutError is raised. Its
                attribute `result` has the fewest names that are known not to hold, or None.

        Returns:
            The names of constraints that cannot all hold, though without any one of them the rest
            can. A feasible model gives ().
        """
        deadline = Deadline(allowed_seconds(time_limit))
        known: list[tuple[str, ...]] = []
        try:
            return find_conflict(self._valid_copy(self._is_changed()), deadline, known.append)
        except OutOfTimeError:  # Inside a solve's callback, this error would end only a step.
            error = TimeoutError("time ran out before a minimal conflict was found")
            error.result = min(known, key=len, default=None)  # type: ignore[attr-defined]
            raise error from None

    def verify(
        self, placement: Result | Iterable[Square], *, time_limit: float | None = None
    ) -> Verdict:
        """Say whether a placement can keep the model's constraints, with any values of the helpers.

        Args:
            placement: A result, a list of (row, column), or a table from `Result.to_frame`. It
                includes the fixed bishops.
            time_limit: The most seconds to take, after which a TimeoutError is raised.

        Returns:
            A `Verdict`, which is true if it can. Its `faults` are the names of the constraints that
            it breaks, alone or together, as `conflict` gives them. Optimality is not checked.
        """
        if isinstance(placement, Result) and placement.count is None:
            raise InputError(f"this result is {placement.status}, so it has no placement to verify")
        bishops = (
            placement.placement_array if isinstance(placement, Result) else as_squares(placement)
        )
        written = self._valid_copy(self._is_changed())
        try:
            return verdict_on(bishops, written, Deadline(allowed_seconds(time_limit)))
        except OutOfTimeError:
            raise TimeoutError("time ran out before the placement was checked") from None

    def remove(self, name: str) -> None:
        """Take out every constraint of this name, so that you can add another in its place.

        Args:
            name: A name from `.with_name(...)`, or one that `conflict` gave. "per_row",
                "per_column" and "symmetry" take out that named rule.
        """
        written = self._copy(self._is_changed())
        protos.make_constraints_explicit(written.model)
        indices_by_name = constraints_by_name(written, str(name).startswith("unnamed constraint"))
        if name not in indices_by_name:
            names = ", ".join(map(quote, indices_by_name)) or "none"
            raise InputError(f"no constraint is named {quote(str(name))}; the names are: {names}")
        if indices_by_name[name][-1] >= protos.constraint_count(self.model):
            protos.make_constraints_explicit(self.model)  # It is an assumption, or the like.
        for index in indices_by_name[name]:
            protos.remove_constraint(self.model, index)

    def export(self, path: str | PathLike[str]) -> None:
        """Write the model as it stands to a file, for another solver.

        Args:
            path: A name that ends in .lp, for CPLEX LP, or .pbtxt, for CP-SAT's text format.
        """
        suffix = Path(path).suffix.lower()
        written = self._valid_copy(self._is_changed())
        with naming(str(path)):
            require_choice("suffix", suffix, MODEL_FORMATS)
            text = model_text(written, MODEL_FORMATS[suffix])
            replace_file(Path(path), text.encode())

    def _hinted_squares(self, hint: Result | Iterable[Square]) -> Ints | None:
        """The squares of a hint that are on the board, or None for a result without a placement."""
        if isinstance(hint, Result) and hint.count is None:
            return None
        bishops = hint.placement_array if isinstance(hint, Result) else as_squares(hint)
        return np.compress(~off_board(self.board, bishops), bishops, axis=0)

    def _is_changed(self) -> bool:
        protos.drop_empty_fields(self.model)
        return not self._imprint.matches(self.model)

    def _copy(self, is_changed: bool) -> BoardModel:
        """The model as it stands, which a search or an export is free to change."""
        model = cp_model.CpModel.clone(self.model)
        model.proto.clear_name()
        if self.model.name:
            model.name = self.model.name
        edits = self._imprint.edits(model) if is_changed else set()
        # An edited rule may no longer say what its name does, so it is one of the user's own.
        built = self._built.rules
        kept = {name: getattr(built, name) for name in _RULES_WITH_CONSTRAINTS - edits}
        rules = Rules(**kept, weights=built.weight_array) if edits else built
        return replace(self._built, rules=rules, model=model, is_edited=bool(edits))

    def _valid_copy(self, is_changed: bool) -> BoardModel:
        written = self._copy(is_changed)
        if is_changed:
            protos.require_valid(written.model)
        return written


def _as_problem(
    written: BoardModel,
    is_changed: bool,
    hinted: Ints | None = None,
    deadline: Deadline = NO_DEADLINE,
) -> Problem:
    model, squares = written.model, written.graph.squares
    if hinted is not None:
        protos.set_hint(model, solution_for(squares, hinted))
    elif model.proto.has_solution_hint():
        hinted = squares[protos.hinted_true(model, len(squares))]
    problem = Problem(written.board, written.rules, written=written)
    if is_changed:
        problem = read_changed_model(written, deadline.at_least(SECONDS_TO_READ))
    if hinted is None:
        return problem
    return replace(problem, hint=squares[np.unique(positions_in(squares, hinted))])


def exported_text(board: Board, rules: Rules, format: str) -> str:
    """The model of a board under named rules, in the format "lp" or "cpsat"."""
    rules = rules_for(board, rules)
    require_possible(board, rules)
    return model_text(build_board_model(board, rules), format)
