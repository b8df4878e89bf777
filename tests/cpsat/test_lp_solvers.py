"""PDLP's complaints stay out of the answers. Only bare LPs provoke them reliably."""

import numpy as np
import pytest
from scipy.sparse import csc_matrix

from cpmodel.cpsat.calling.lp_solvers import Iterate, LinearProgram, continue_lp
from cpmodel.result import Request
from cpmodel.stopping.deadline import NO_DEADLINE


def one_slice(values):
    matrix, ones = csc_matrix(np.ones((1, 2))), np.ones(2)
    program = LinearProgram(np.array(values), matrix, ones[:1], -ones[:1], 0 * ones, ones)
    return continue_lp(program, Iterate(0 * ones, np.zeros(1), None), 1e-6, Request(NO_DEADLINE))


def test_a_warning_is_not_printed(capfd):
    assert one_slice([1, 1e-30]).optimum == pytest.approx(1, 1e-3)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("value", [np.nan, 1e300])
def test_an_lp_that_pdlp_rejects_gives_no_answer(value):
    assert one_slice([1, value]) is None
