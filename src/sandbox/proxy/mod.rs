//! The only way out for a command that has a network list.
//!
//! The command's network has nothing but loopback. The helper binds listeners there and hands them to the shell, which
//! is outside: it accepts their connections (`server`), reads where each wants to go (`http`), checks that against the
//! list (`rules`), and carries the bytes (`connection`).

mod connection;
mod http;
mod rules;
mod server;
#[cfg(test)]
mod tests;
mod traffic;

#[cfg(fuzzing)]
pub use self::http::{closing_response, parse_request, read_head};
pub use self::rules::is_public;
pub use self::server::Proxy;
pub use self::traffic::{Contact, Obstacle, Traffic};
