//! The plain types that every layer shares. Nothing here reaches the operating system.

pub mod cancel;
pub mod change;
pub mod digest;
pub mod event;
pub mod failure;
pub mod limits;
pub mod path;
pub mod reply;
pub mod request;
pub mod splice;
