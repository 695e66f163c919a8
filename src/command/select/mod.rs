//! Says `select` to a test runner, in that runner's own options.

mod compiled;
mod javascript;
mod narrow;
mod python;
mod selection;

pub use self::narrow::{Narrowing, add_words, narrow};
pub use self::selection::{Pick, Selection};
