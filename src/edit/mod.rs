//! The exact-once matcher, and diffs in and out.
