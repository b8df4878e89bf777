"""Everything that talks to CP-SAT. Importing a module from here loads OR-Tools."""
