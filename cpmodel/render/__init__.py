"""Pictures of boards and results: text for a terminal, SVG for a notebook, and matplotlib."""
