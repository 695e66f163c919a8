//! `brief WORKSPACE`: prints what the action of that name gives a fresh agent.

use super::exit::{EarlyExit, print};
use super::setup::{WorkspaceOptions, policy};
use crate::session::{Session, Setup};
use crate::settings::Front;

pub fn run(options: &WorkspaceOptions) -> Result<(), EarlyExit> {
    let setup = options.setup(Front::Jsonl)?;
    let mut rules = setup.policy.rules;
    // It comes in one piece, and from a session that has no name and leaves no record.
    rules.limits.output_bytes = usize::MAX;
    let session = Session::open(Setup { policy: policy(rules)?, name: None, state_cap_bytes: None, ..setup })?;
    let reply = session.brief().map_err(|failure| EarlyExit::Failed(failure.to_string()))?;
    print(format!("{}\n{}", reply.output, reply.notes.join(" ")).trim_end())
}
