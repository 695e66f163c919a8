//! From a test log to a verdict.
