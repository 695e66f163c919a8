//! The caches that tools rewrite on every run, whether or not an ignore file says so.

use super::path::RelPath;

const NAMES: [&str; 6] = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage"];

pub fn is_cache_name(name: &str) -> bool {
    NAMES.contains(&name)
}

/// Whether `path` is a cache, or lies in one.
pub fn is_cache(path: &RelPath) -> bool {
    // In parallel mode, coverage.py adds the machine and the process to its file's name.
    path.names().any(is_cache_name) || path.name().starts_with(".coverage.")
}
