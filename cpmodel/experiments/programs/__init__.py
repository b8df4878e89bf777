"""Other people's programs: their languages and sources, compiling, and one run."""
