"""A panel of model reviewers. The binary reads the diff, checks each finding and writes the reports."""
