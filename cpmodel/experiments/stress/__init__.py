"""`stress`, and the test set for grading. Start at testing.py."""
