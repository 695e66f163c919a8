//! Child processes and their confinement.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

/// The first thing that the process does. Returns an exit status if it was started as a sandbox helper.
pub fn enter() -> Option<u8> {
    None
}
