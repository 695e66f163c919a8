//! The requests that wait for the host's yes or no.

use std::collections::VecDeque;

use super::effect::Effect;
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure, Result};
use crate::types::request::{Body, Id, Request};

pub const MAX_HELD: usize = 32;

/// Oldest first, each with the fingerprint of the effect that was shown.
#[derive(Default)]
pub struct Approvals(VecDeque<(Request, Digest)>);

/// The host's yes to one effect. Only an `approve` line for a held request yields one.
#[derive(Clone, Copy)]
pub struct Approval(Digest);

impl Approvals {
    /// Follows a request that has been answered. `held` is its effect's fingerprint, if it now waits.
    pub fn track(&mut self, request: &Request, held: Option<Digest>) {
        if let Body::Approve(answered) | Body::Decline(answered) = &request.body {
            self.0.retain(|(waiting, _)| waiting.id != *answered);
        } else if let Some(fingerprint) = held {
            if self.0.len() == MAX_HELD {
                self.0.pop_front();
            }
            self.0.push_back((request.clone(), fingerprint));
        }
    }

    /// What `body` asks for: itself, or the held request that it approves.
    pub fn resolve<'a>(&'a self, body: &'a Body) -> Result<(&'a Body, Option<Approval>)> {
        match body {
            Body::Approve(id) => self.held(id).map(|(request, shown)| (&request.body, Some(Approval(*shown)))),
            Body::Decline(id) => self.held(id).and(Err(declined())),
            Body::Call(_) | Body::Host(_) => Ok((body, None)),
        }
    }

    fn held(&self, id: &Id) -> Result<&(Request, Digest)> {
        self.0.iter().find(|(request, _)| request.id == *id).ok_or_else(|| {
            let causes =
                format!("It was never held, has been answered, or gave way to newer ones ({MAX_HELD} can wait)");
            Failure::new(Code::InvalidRequest, format!("{id} is not awaiting approval. {causes}."))
        })
    }
}

impl Approval {
    pub(super) fn check_covers(self, effect: &impl Effect) -> Result<()> {
        if self.0 == effect.fingerprint() { Ok(()) } else { Err(stale_approval()) }
    }
}

pub fn stale_approval() -> Failure {
    let advice = "Nothing was done. Look at the files again, and send a new request.";
    Failure::new(Code::Stale, format!("things have changed since the request was shown for approval. {advice}"))
}

fn declined() -> Failure {
    let message = "the user did not approve this, so nothing was done. Find another way, or ask them.";
    Failure::new(Code::PolicyDenied, message)
}
