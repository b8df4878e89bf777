"""Running contestants under hard limits: start at comparing.py for `compare`, or in stress/."""
