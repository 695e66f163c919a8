"""Loops that work through a shell until a task is done, and the results that they leave."""
