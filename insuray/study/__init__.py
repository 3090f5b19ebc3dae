"""From a sweep file to a plan of steps, and from their outputs to tables."""
