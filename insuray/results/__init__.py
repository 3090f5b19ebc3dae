"""From the outputs of steps to a study's tables."""
