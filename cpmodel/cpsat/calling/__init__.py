"""One call of CP-SAT, or of an LP solver, made so that it can be stopped."""
