"""From a board, its rules and a user's constraints to a model of all or some of its squares."""
