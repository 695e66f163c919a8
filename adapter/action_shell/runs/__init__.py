"""Puts a run together from the loop, its models and any panel of reviewers."""
