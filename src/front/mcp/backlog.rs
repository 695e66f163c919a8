//! The queued calls, as the session sees them while a command runs.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::connection::Connection;
use super::results::event_result;
use super::rpc::{RpcRequest, RpcResponse};
use super::server::{Client, RequestIds};
use super::versions::STATELESS;
use crate::session::{CallBacklog, EarlyAnswer, may_overtake};
use crate::types::cancel::Cancel;
use crate::types::request::{Body, Call, Id, Request};

/// Both the backlog and the running call's watch over the input use the connection.
pub struct SharedConnection<'a>(Mutex<&'a mut Connection>);

impl<'a> SharedConnection<'a> {
    pub fn new(connection: &'a mut Connection) -> Self {
        Self(Mutex::new(connection))
    }

    pub fn lock(&self) -> MutexGuard<'_, &'a mut Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct QueuedCalls<'a, 'c> {
    pub connection: &'a SharedConnection<'c>,
    /// From the handshake, if there was one.
    pub client: Option<Client>,
    pub ids: &'a RequestIds,
}

impl CallBacklog for QueuedCalls<'_, '_> {
    fn offer_next(&self, stop: &dyn Cancel, answer: EarlyAnswer) -> bool {
        let Some((place, rpc)) = self.connection.lock().next_to_overtake(changes_nothing) else { return false };
        let RpcRequest { id, params, .. } = &rpc;
        let is_new_call = rpc.method == "tools/call" && params.get("requestState").is_none_or(Value::is_null);
        let Some(client) = Client::of(&rpc, self.client).ok().filter(|_| is_new_call) else { return true };

        let arguments = params.get("arguments").cloned().unwrap_or_default();
        let body = Body::Call(Call { tool: tool_of(&rpc).to_owned(), arguments });
        let request = Request { id: Id::text(&self.ids.fresh()), body };
        if let Some(event) = answer(request, &QueuedCancel { connection: self.connection, place, stop }) {
            let mut result = event_result(event);
            if client.version == STATELESS {
                result["resultType"] = "complete".into();
            }
            self.connection.lock().answer_queued(place, &RpcResponse::new(Some(id.clone()), Ok(result)));
        }
        true
    }
}

fn changes_nothing(rpc: &RpcRequest) -> bool {
    match rpc.method.as_str() {
        "tools/call" => rpc.cancelled || may_overtake(tool_of(rpc)),
        method => method != "initialize",
    }
}

fn tool_of(rpc: &RpcRequest) -> &str {
    rpc.params.get("name").and_then(Value::as_str).unwrap_or_default()
}

/// A call stays in the queue until it is answered, so a cancel finds it there.
struct QueuedCancel<'a, 'c> {
    connection: &'a SharedConnection<'c>,
    place: usize,
    stop: &'a dyn Cancel,
}

impl Cancel for QueuedCancel<'_, '_> {
    fn requested(&self) -> bool {
        self.stop.requested() || self.connection.lock().is_cancelled_at(self.place)
    }
}
