"""Parcel prices."""
