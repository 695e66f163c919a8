"""The steps of one attempt at one task."""
