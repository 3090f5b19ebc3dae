"""What a user takes away from a finished study. Nothing here starts Ray."""
