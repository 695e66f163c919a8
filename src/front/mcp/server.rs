//! What the server remembers between messages.

use std::cell::Cell;
use std::collections::VecDeque;

use serde_json::{Value, json};

use super::connection::Connection;
use super::rpc::{RpcError, RpcRequest};
use super::versions::{CAPABILITIES_KEY, STATELESS, VERSION_KEY, versions};
use crate::session::Session;
use crate::types::request::{Call, Id};
use crate::types::token::random_token;

#[derive(Clone, Copy)]
pub struct Client {
    pub version: &'static str,
    pub can_elicit: bool,
}

impl Client {
    /// `greeted` is from the handshake, if there was one.
    pub fn of(rpc: &RpcRequest, greeted: Option<Self>) -> Result<Self, RpcError> {
        let meta = rpc.params.get("_meta").unwrap_or(&Value::Null);
        let missing =
            |key| RpcError::invalid_params(format!("params._meta needs \"{key}\"; or begin with `initialize`"));
        match (meta[VERSION_KEY].as_str(), greeted) {
            (Some(STATELESS), _) if meta[CAPABILITIES_KEY].is_object() => {
                Ok(Self { version: STATELESS, can_elicit: can_elicit(&meta[CAPABILITIES_KEY]) })
            }
            (Some(STATELESS), _) => Err(missing(CAPABILITIES_KEY)),
            (None, Some(client)) => Ok(client),
            (None, None) => Err(missing(VERSION_KEY)),
            (Some(asked), Some(client)) if asked == client.version => Ok(client),
            (Some(asked), _) => {
                let message =
                    format!("unsupported protocol version; use {STATELESS}, or `initialize` for an earlier one");
                Err(RpcError {
                    data: json!({"supported": versions(), "requested": asked}),
                    ..RpcError::new(-32022, message)
                })
            }
        }
    }
}

/// An empty `elicitation` means forms, as it did before there were modes.
pub fn can_elicit(capabilities: &Value) -> bool {
    capabilities["elicitation"]
        .as_object()
        .is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}

/// Clients may reuse their ids, so the session gets ours.
pub struct RequestIds {
    prefix: String,
    count: Cell<u64>,
}

impl RequestIds {
    pub fn new() -> Self {
        Self { prefix: format!("mcp-{}", random_token::<4>()), count: Cell::new(0) }
    }

    pub fn fresh(&self) -> String {
        self.count.set(self.count.get() + 1);
        format!("{}-{}", self.prefix, self.count.get())
    }
}

pub struct Server {
    pub session: Session,
    pub connection: Connection,
    /// From the handshake, if there was one.
    pub client: Option<Client>,
    pub ids: RequestIds,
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
