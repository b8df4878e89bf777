"""What it takes to stop a solve in time, or on Ctrl-C."""
