"""What the runs show: grades, winners and cautions. Start at assessment.py."""
