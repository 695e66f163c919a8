"""Starts the binary and speaks its protocol."""
