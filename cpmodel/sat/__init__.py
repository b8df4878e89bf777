"""Everything that talks to CP-SAT. All but `exporting` load OR-Tools when imported."""
