"""Files: find, decode and identify them, and read and write their tags."""
