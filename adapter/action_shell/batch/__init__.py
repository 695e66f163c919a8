"""One command over many repositories or tasks."""
