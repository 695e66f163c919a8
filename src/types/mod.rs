//! The plain types that every layer shares.

pub mod caches;
pub mod cancel;
pub mod change;
pub mod data;
pub mod digest;
pub mod event;
pub mod failure;
pub mod image;
pub mod json_size;
pub mod limits;
pub mod path;
pub mod percent;
pub mod reply;
pub mod request;
pub mod session_name;
pub mod splice;
pub mod status;
pub mod sync;
pub mod token;
pub mod workbench;
