"""PDLP's complaints stay out of the answers. Only bare LPs provoke them reliably."""

import numpy as np
import pytest
from scipy.sparse import csc_matrix

from cpmodel.cpsat.calling import lp_solvers
from cpmodel.cpsat.calling.lp_solvers import Iterate, LinearProgram, continue_lp
from cpmodel.result import Request
from cpmodel.stopping.deadline import NO_DEADLINE


def one_slice(values):
    matrix, ones = csc_matrix(np.ones((1, 2))), np.ones(2)
    program = LinearProgram(np.array(values), matrix, ones[:1], -ones[:1], 0 * ones, ones)
    return continue_lp(program, Iterate(0 * ones, np.zeros(1), None), 1e-6, Request(NO_DEADLINE))


@pytest.mark.parametrize("in_a_child", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_warning_does_not_reach_standard_output(in_a_child, capfd, monkeypatch):
    monkeypatch.setattr(lp_solvers, "HUGE", 0 if in_a_child else 10)
    assert one_slice([1, 1e-30]).optimum == pytest.approx(1, 1e-3)
    printed = capfd.readouterr()
    assert printed.out == "" and (in_a_child or "WARNING" in printed.err)


@pytest.mark.parametrize("value", [np.nan, 1e300])
def test_an_lp_that_pdlp_rejects_gives_no_answer(value):
    assert one_slice([1, value]) is None
