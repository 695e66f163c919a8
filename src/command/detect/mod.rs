//! Which command runs a workspace's tests, and the evidence for it.

mod compiled;
mod javascript;
mod markers;
mod project;
mod python;

pub use self::markers::Markers;
pub use self::project::{Project, TestTool};
pub use self::python::{is_test_file as is_python_test_file, needs_pytest, settle as settle_python};
