"""From a solved task to a branch and a draft pull request."""
