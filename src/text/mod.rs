//! Encodings and pages of text.
