//! What the server remembers between messages.

use std::collections::VecDeque;

use serde_json::Value;

use super::connection::Connection;
use crate::session::Session;
use crate::types::request::{Call, Id};

#[derive(Clone, Copy)]
pub struct Client {
    pub version: &'static str,
    pub can_elicit: bool,
}

pub struct Server {
    pub session: Session,
    pub connection: Connection,
    /// From the handshake, if there was one.
    pub client: Option<Client>,
    /// Clients may reuse their ids, so the session gets ours: this prefix and a count.
    pub id_prefix: String,
    pub id_count: u64,
    pub questions: VecDeque<Question>,
}

/// A held call whose answer will come in a new request.
pub struct Question {
    /// Random, and known only to the client that was asked, so it cannot be forged.
    pub state: String,
    pub held: Id,
    pub call: Call,
    pub elicitation: Value,
}
