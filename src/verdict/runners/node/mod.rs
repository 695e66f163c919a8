//! Node's own test runner, which has two output formats.

mod shared;
mod spec;
mod tap;

pub use spec::Spec;
pub use tap::Tap;
