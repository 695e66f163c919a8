//! The one pipeline behind every front.
//!
//! `admit` checks a request before it is planned. `decide` plans it and has policy judge the plan, which yields a
//! permit. `execute` carries out what is permitted. `recorder` journals the result, and `ledger` remembers it.

mod admit;
mod command_changes;
mod decide;
mod execute;
mod execute_command;
mod execute_grade;
mod execute_verify;
mod hooks;
mod ledger;
mod open;
mod overtake;
mod planner;
mod recorder;
mod serve;
#[cfg(test)]
mod tests;
mod workbench;

pub use self::open::{OpenError, Setup};
pub use self::overtake::{CallBacklog, EarlyAnswer, may_overtake};
pub use self::recorder::Served;
pub use self::serve::Session;
