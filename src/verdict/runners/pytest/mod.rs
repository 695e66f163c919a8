//! pytest.

mod banner;
mod failures;
mod session;

pub use session::Pytest;
