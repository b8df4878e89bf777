"""The numbers that steer the neighbourhood search. They affect its speed, and never an answer."""

# The search has stalled after this many neighbourhoods in a row without a gain.
PATIENCE = 40

# At first, a neighbourhood lifts this share of the bishops, but within these limits.
FIRST_SHARE_LIFTED = 1 / 20
FEWEST_LIFTED, MOST_LIFTED = 30, 200

# Its size is multiplied by the first after an easy turn, and otherwise by the second.
GROWTH, SHRINKAGE = 1.25, 0.6
SMALLEST_SIZE = 2  # One bishop alone can seldom gain by moving.

# CP-SAT's deterministic time for one neighbourhood. A hard one is not worth the wait.
WORK = 0.05
EASY_EFFORT = 2  # A turn that was searched to its end is easy within this many times its work.
SECONDS_FOR_A_CONSTRAINT = 20e-6  # To build it and load it, which deterministic time leaves out.

# A tactic's reward is a moving average of its gains, in which the latest has this weight.
WEIGHT_OF_LATEST_GAIN = 0.5
SHARE_FOR_EXPLORING = 0.2  # So much of the time is shared out evenly, whatever the rewards are.

# For each lifted bishop, so many of the most promising free squares are offered, and as many of
# the nearest. A small neighbourhood needs some spare squares besides.
SQUARES_FOR_A_BISHOP, SPARE_SQUARES = 6, 25

# The tactic `favourites` lifts every bishop, so it gets more work. At first it offers this many of
# the LP's favourite squares for each bishop.
WORK_FOR_FAVOURITES = 0.3
FAVOURITES_FOR_A_BISHOP = 1.5
# With fewer squares than this for each bishop, those would be most of the whole model.
LEAST_SQUARES_FOR_FAVOURITES = 12

# Under named rules, the search sees the squares of the LP's solution, and so many more of those
# with the least slack: a few for each bishop, and at least this many in all.
RANKED_FOR_A_BISHOP, FEWEST_RANKED = 3, 1_000
