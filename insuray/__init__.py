"""Find out whether synthetic images help a classifier, which kind, and how many."""
