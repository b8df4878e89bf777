"""`BishopModel`, and its conflicts, enumeration and export."""
