"""`python -m action_shell`."""
