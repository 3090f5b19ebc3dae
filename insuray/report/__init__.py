"""From tables to figures to pages. Imports neither torch nor Ray."""
