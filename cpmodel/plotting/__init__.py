"""Pictures of boards, plots of timed runs, and the HTML report."""
