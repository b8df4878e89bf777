"""Adaptive large neighbourhood search: lift some bishops, and let CP-SAT fill the room they leave.

It proves nothing. A worker on each core rearranges the current placement, and the calling thread
takes their results, so that callbacks and Ctrl-C stay on that thread.
"""

from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from cpmodel.board.arrays import Ints, locate
from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.building.parts import restrict
from cpmodel.cpsat.building.problem import Problem, solution_for
from cpmodel.cpsat.calling.attempts import run_alone
from cpmodel.cpsat.search import neighbourhoods, tuning
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.cpsat.search.neighbourhoods import Neighbourhood, Scene, movable
from cpmodel.cpsat.search.own_lp import Guide
from cpmodel.graph.packing import Relaxation
from cpmodel.limits import has_time_for_a_model
from cpmodel.machine import usable_cores
from cpmodel.result import Request
from cpmodel.stopping.deadline import NO_DEADLINE
from cpmodel.stopping.waiting import done_in_a_moment

# What an LP has found: ours under named rules, or that of a user's own model.
Advice: TypeAlias = Relaxation | Guide | None


class Solution(NamedTuple):
    placement: Ints
    helper_values: Ints


class Rearrangement(NamedTuple):
    """What one neighbourhood made of a solution."""

    before: Solution
    after: Solution
    gain: int
    is_complete: bool  # Whether CP-SAT searched the neighbourhood to its end.
    effort: float | None  # In seconds, by a measure that never varies. None if CP-SAT did not run.


@dataclass
class Tactic:
    """A kind of neighbourhood, and what the search has learned about it."""

    neighbourhood: Neighbourhood
    size: float  # The number of bishops to lift or, for `favourites`, of squares to offer.
    work: float = tuning.WORK
    reward: float = 1  # A moving average of its gains.
    effort: float = 0  # That of its latest turn.

    def learn(self, move: Rearrangement, most: int) -> None:
        self.effort = move.effort or 0
        was_easy = move.is_complete and self.effort < tuning.EASY_EFFORT * self.work
        self.size *= tuning.GROWTH if was_easy else tuning.SHRINKAGE
        self.size = min(max(tuning.SMALLEST_SIZE, self.size), most)
        self.reward += tuning.WEIGHT_OF_LATEST_GAIN * (max(0, move.gain) - self.reward)


def random_numbers(request: Request) -> Generator:
    """They follow the user's `random_seed`, as CP-SAT's own do."""
    return np.random.default_rng(abs(request.parameters.get("random_seed", 0)))


def search_neighbourhoods(
    problem: Problem,
    request: Request,
    best: Incumbent,
    advice: Advice,
    for_as_long_as: Callable[[], bool] | None = None,
) -> None:
    """Improve the placement until the time is up, or the search stalls.

    `for_as_long_as` is asked at each turn, in place of the test for a stall. It may offer better
    placements itself, and the search goes on from those.
    """
    if best.placement is None or (problem.own and not problem.own.is_read):
        return
    random, since_a_gain = random_numbers(request), 0
    current, score = _start(problem, best), best.score
    ranking, tactics = _ranking(problem, best, advice, random), _tactics(problem, best, advice)
    untried = tactics[:1]
    # The logs of hundreds of calls would run into each other.
    quiet = {**request.parameters, "log_search_progress": False}
    request = replace(request.unwatched(), parameters=quiet)
    workers = min(request.threads, usable_cores())

    def try_out(tactic: Tactic, start: Solution, luck: Generator) -> Rearrangement:
        scene = Scene(problem, start.placement, ranking)
        squares = tactic.neighbourhood(scene, round(tactic.size), luck)
        return _rearrange(squares, start, problem, own, tactic.work)

    def goes_on() -> bool:
        is_of_use = (
            for_as_long_as() if for_as_long_as else not _has_stalled(since_a_gain, problem, request)
        )
        return is_of_use and not best.should_stop(request)

    running: dict[Future[Rearrangement], Tactic] = {}
    with ThreadPoolExecutor(workers, "cpmodel-search") as pool, request.for_other_threads() as own:
        while goes_on():
            if best.score > score:
                current, score = _start(problem, best), best.score
            while len(running) < workers:
                tactic = untried.pop() if untried else _choose(tactics, running.values(), random)
                running[pool.submit(try_out, tactic, current, *random.spawn(1))] = tactic
            for future in done_in_a_moment(running):
                move = future.result()
                if move.effort is None:  # The time, or one of the user's limits, is used up.
                    return
                tactic = running.pop(future)
                tactic.learn(move, len(ranking))
                if move.before is not current and move.gain > 0:  # Another worker was quicker.
                    changed = _changed_squares(move, problem)
                    move = _rearrange(changed, current, problem, request, tactic.work)
                if move.before is current and move.gain >= 0:  # A tie may make room for a gain.
                    current = move.after
                since_a_gain = 0 if move.gain > 0 else since_a_gain + 1
                if move.gain > 0:
                    best.offer_placement(*current)
                    score = best.score


def _start(problem: Problem, best: Incumbent) -> Solution:
    assert best.placement is not None
    start = Solution(best.placement, best.helper_values)
    if problem.own and problem.objective:
        values = problem.own.loosened(solution_for(problem.squares, *start), problem.objective)
        return Solution(best.placement, values[len(problem.squares) :])
    return start


def _tactics(problem: Problem, best: Incumbent, advice: Advice) -> list[Tactic]:
    """The first is tried first. With short lines a tile can be large, and little else gains."""
    if problem.own is None and problem.packing.has_short_lines():
        return [Tactic(neighbourhoods.tile, tuning.MOST_LIFTED)]
    bishops = best.most_bishops
    size = np.clip(tuning.FIRST_SHARE_LIFTED * bishops, tuning.FEWEST_LIFTED, tuning.MOST_LIFTED)
    tactics = [Tactic(neighbourhood, float(size)) for neighbourhood in neighbourhoods.LIFTING]
    ranked = len(advice.ranking) if isinstance(advice, Guide) else 0
    if ranked > tuning.LEAST_SQUARES_FOR_FAVOURITES * bishops:
        squares = tuning.FAVOURITES_FOR_A_BISHOP * bishops
        tactics.insert(0, Tactic(neighbourhoods.favourites, squares, tuning.WORK_FOR_FAVOURITES))
    return tactics


def _ranking(problem: Problem, best: Incumbent, advice: Advice, random: Generator) -> Ints:
    """The squares that may get a bishop, with the most promising first."""
    if advice is None:
        return random.permutation(problem.squares)
    if isinstance(advice, Guide):
        return problem.squares[advice.ranking]
    assert best.placement is not None
    slack = problem.packing.slack(advice.prices)
    slack[advice.support] = -1
    further = max(tuning.FEWEST_RANKED, tuning.RANKED_FOR_A_BISHOP * len(best.placement))
    in_order = np.argsort(slack, kind="stable")
    return problem.packing.squares[in_order[: len(advice.support) + further]]


def _has_stalled(since_a_gain: int, problem: Problem, request: Request) -> bool:
    """Stopping makes sense only if CP-SAT still has the time to load the whole model."""
    squares = problem.board.usable_count
    return since_a_gain >= tuning.PATIENCE and has_time_for_a_model(squares, request.deadline)


def _choose(tactics: list[Tactic], running: Collection[Tactic], random: Generator) -> Tactic:
    """A tactic that has gained more gets more of the time, and none is ever given up."""
    if tactics[0].neighbourhood is neighbourhoods.favourites and tactics[0] in running:
        tactics = tactics[1:]  # The favourites are not random, so a second try would be the same.
    rewards = np.array([tactic.reward for tactic in tactics]) + 1e-9  # They may all be 0.
    shares = (1 - tuning.SHARE_FOR_EXPLORING) * rewards / rewards.sum()
    shares += tuning.SHARE_FOR_EXPLORING / len(tactics)
    chances = shares / [max(tactic.effort, tactic.work) for tactic in tactics]
    return tactics[random.choice(len(tactics), p=chances / chances.sum())]


def _rearrange(
    squares: Ints, before: Solution, problem: Problem, request: Request, work: float
) -> Rearrangement:
    """Solve for these squares and their images, while all other bishops stay where they are."""
    is_movable, bishops = movable(squares, problem), before.placement
    held = bishops.compress(~is_movable[*bishops.T], axis=0)
    part = restrict(problem, locate(is_movable), NO_DEADLINE, held, before.helper_values)
    assert part.objective
    hint = part.solution_for(bishops[is_movable[*bishops.T]], before.helper_values)
    protos.set_hint(part.model, hint)
    report = run_alone(
        part.attempt({**parameters.NEIGHBOURHOOD, "max_deterministic_time": work}), request
    )
    after, gain, effort = before, 0, None
    if report.response is not None:
        loading = tuning.SECONDS_FOR_A_CONSTRAINT * protos.constraint_count(part.model)
        effort = loading + report.response.deterministic_time
    if report.solution is not None:
        after = Solution(*part.read(report.solution))
        gain = part.objective.whole_score(report.solution) - part.objective.whole_score(hint)
    return Rearrangement(before, after, gain, report.is_complete, effort)


def _changed_squares(move: Rearrangement, problem: Problem) -> Ints:
    """On these alone, CP-SAT quickly repeats the move, or finds that it no longer fits."""
    has_changed = np.zeros(problem.board.shape, bool)
    has_changed[*move.before.placement.T] = True
    has_changed[*move.after.placement.T] ^= True
    return locate(has_changed)
