"""Adaptive large neighbourhood search: lift some bishops, and let CP-SAT fill the room they leave.

It proves nothing. A worker on each core rearranges the current placement, and the calling thread
takes their results, so that callbacks and Ctrl-C stay on that thread.
"""

from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cpmodel.board.arrays import Ints, locate
from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.building.parts import restrict
from cpmodel.cpsat.building.problem import Problem, solution_for
from cpmodel.cpsat.calling.attempts import run_alone
from cpmodel.cpsat.search import neighbourhoods
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.cpsat.search.neighbourhoods import Neighbourhood, Scene, movable
from cpmodel.limits import has_time_for_a_model
from cpmodel.machine import usable_cores
from cpmodel.result import Request
from cpmodel.stopping.deadline import NO_DEADLINE

PATIENCE = 40  # The search has stalled after this many neighbourhoods in a row without a gain.
FEWEST_LIFTED, MOST_LIFTED = 30, 200  # At first, a neighbourhood lifts one bishop in 20.
SECONDS_FOR_A_CONSTRAINT = 20e-6  # To build it and load it, which deterministic time leaves out.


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
    size: float  # The number of bishops to lift.
    work: float = 0.05  # CP-SAT's deterministic time. A hard neighbourhood is not worth the wait.
    reward: float = 1  # A moving average of its gains.
    effort: float = 0  # That of its latest turn.

    def learn(self, move: Rearrangement, most: int) -> None:
        self.effort = move.effort or 0
        was_easy = move.is_complete and self.effort < 2 * self.work
        self.size = min(max(2, self.size * (1.25 if was_easy else 0.6)), most)
        self.reward = (self.reward + max(0, move.gain)) / 2


def search_neighbourhoods(problem: Problem, request: Request, best: Incumbent) -> None:
    """Improve the placement until the search stalls, or the time is up."""
    if best.placement is None or (problem.own and not problem.own.is_read):
        return
    current, ranking = Solution(best.placement, best.helper_values), _ranking(problem, best)
    if problem.own and problem.objective:
        values = problem.own.loosened(solution_for(problem.squares, *current), problem.objective)
        current = Solution(best.placement, values[len(problem.squares) :])
    tactics = _tactics(problem, best)
    untried = tactics[:1]
    random, since_a_gain = np.random.default_rng(0), 0
    # The logs of hundreds of calls would run into each other.
    quiet = {**request.parameters, "log_search_progress": False}
    request = replace(request.unwatched(), parameters=quiet)
    workers = min(request.threads, usable_cores())

    def try_out(tactic: Tactic, start: Solution, luck: Generator) -> Rearrangement:
        scene = Scene(problem, start.placement, ranking)
        squares = tactic.neighbourhood(scene, round(tactic.size), luck)
        return _rearrange(squares, start, problem, own, tactic.work)

    running: dict[Future[Rearrangement], Tactic] = {}
    with ThreadPoolExecutor(workers, "cpmodel-search") as pool, request.for_other_threads() as own:
        while not (best.should_stop(request) or _has_stalled(since_a_gain, problem, request)):
            while len(running) < workers:
                tactic = untried.pop() if untried else _choose(tactics, running.values(), random)
                running[pool.submit(try_out, tactic, current, *random.spawn(1))] = tactic
            # An endless wait would ignore Ctrl-C on Windows.
            for future in wait(running, 0.05, FIRST_COMPLETED).done:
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


def _tactics(problem: Problem, best: Incumbent) -> list[Tactic]:
    """The first is tried first. With short lines a tile can be large, and little else gains."""
    if problem.own is None and problem.packing.has_short_lines():
        return [Tactic(neighbourhoods.tile, MOST_LIFTED)]
    size = max(FEWEST_LIFTED, min(best.most_bishops // 20, MOST_LIFTED))
    tactics = [Tactic(neighbourhood, size) for neighbourhood in neighbourhoods.LIFTING]
    # With few squares for each bishop, the favourites would be most of the whole model.
    if best.guide and 12 * best.most_bishops < len(best.guide.ranking):
        tactics.insert(0, Tactic(neighbourhoods.favourites, 0.75 * best.most_bishops, work=0.3))
    return tactics


def _ranking(problem: Problem, best: Incumbent) -> Ints:
    """The squares that may get a bishop, with the most promising first."""
    if best.guide:
        return problem.squares[best.guide.ranking]
    if problem.own:
        return np.random.default_rng(0).permutation(problem.squares)
    assert best.relaxation is not None and best.placement is not None
    slack = problem.packing.slack(best.relaxation.prices)
    slack[best.relaxation.support] = -1
    promising = len(best.relaxation.support) + max(1_000, 3 * len(best.placement))
    return problem.packing.squares[np.argsort(slack, kind="stable")[:promising]]


def _has_stalled(since_a_gain: int, problem: Problem, request: Request) -> bool:
    """Stopping makes sense only if CP-SAT still has the time to load the whole model."""
    squares = problem.board.usable_count
    return since_a_gain >= PATIENCE and has_time_for_a_model(squares, request.deadline)


def _choose(tactics: list[Tactic], running: Collection[Tactic], random: Generator) -> Tactic:
    """A tactic that has gained more gets more of the time, and none is ever given up."""
    if tactics[0].neighbourhood is neighbourhoods.favourites and tactics[0] in running:
        tactics = tactics[1:]  # The favourites are not random, so a second try would be the same.
    rewards = np.array([tactic.reward for tactic in tactics]) + 1e-9
    shares = 0.8 * rewards / rewards.sum() + 0.2 / len(tactics)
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
        loading = SECONDS_FOR_A_CONSTRAINT * protos.constraint_count(part.model)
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
