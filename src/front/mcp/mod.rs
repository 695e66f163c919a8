//! The Model Context Protocol on stdio, in both of its eras: with a handshake (2024-11-05 to 2025-11-25), and with
//! the version and capabilities in every request (2026-07-28).

mod backlog;
mod calls;
mod connection;
mod encode;
mod results;
mod rpc;
mod server;
mod versions;

use std::collections::VecDeque;
use std::io;

use serde_json::{Map, Value, json};

use self::connection::Connection;
use self::rpc::{RpcError, RpcRequest, RpcResponse};
use self::server::{Client, RequestIds, Server, can_elicit};
use self::versions::{STATELESS, WITH_BATCHES, WITH_HANDSHAKE, versions};
use crate::action::Definition;
use crate::host::stdio;
use crate::policy::ToolKind;
use crate::session::Session;

const INSTRUCTIONS: &str = "These tools work on one repository. Paths are relative to its root. There is no shell: \
                            find with search and list, read, change with patch, and check with test.";
const BRIEF_FIRST: &str = " Call brief first: it has the project's instructions, memory and unfinished plans.";

pub fn serve(session: Session) -> io::Result<()> {
    let mut server = Server {
        session,
        connection: Connection::new(),
        client: None,
        ids: RequestIds::new(),
        questions: VecDeque::new(),
    };
    while let Some(is_batch) = server.connection.next_line()? {
        let allows_batches = server.client.is_some_and(|client| client.version == WITH_BATCHES);
        if is_batch && !allows_batches {
            let fault = RpcError::invalid_request(format!(
                "only protocol version {WITH_BATCHES} has batches; send one message per line"
            ));
            super::send(&RpcResponse::new(None, Err(fault)))?;
            continue;
        }
        let mut answers = Vec::new();
        while let Some(message) = server.connection.next_message() {
            answers.extend(match message {
                Ok(rpc) => server.answer(rpc)?,
                Err(answer) => Some(answer),
            });
        }
        match &answers[..] {
            [] => {}
            [answer] if !is_batch => stdio::write(&answer.to_line()?)?,
            batch => super::send(&batch)?,
        }
        server.session.record_deferred();
    }
    server.connection.close()
}

impl Server {
    /// `None` for a request that was cancelled.
    fn answer(&mut self, mut rpc: RpcRequest) -> io::Result<Option<RpcResponse>> {
        self.connection.begin(&rpc);
        let result = match rpc.method.as_str() {
            "initialize" => Ok(self.initialize(&rpc.params)),
            "ping" => Ok(rpc::pong(&rpc.params)),
            "server/discover" | "tools/list" | "tools/call" => match Client::of(&rpc, self.client) {
                Ok(client) => self.in_era(client, &mut rpc)?,
                Err(fault) => Err(fault),
            },
            other => Err(RpcError::new(-32601, format!("there is no method {other:?}; this server has tools only"))),
        };
        Ok((!self.connection.is_cancelled()).then(|| RpcResponse::new(Some(rpc.id), result)))
    }

    fn in_era(&mut self, client: Client, rpc: &mut RpcRequest) -> io::Result<Result<Value, RpcError>> {
        let mut result = match rpc.method.as_str() {
            "tools/call" => self.call(client, &mut rpc.params)?,
            "tools/list" => Ok(json!({"tools": self.session.tools().iter().map(describe).collect::<Vec<_>>()})),
            _ => Ok(
                json!({"supportedVersions": versions(), "capabilities": {"tools": {}}, "instructions": self.instructions()}),
            ),
        };
        if let (Ok(Value::Object(result)), true) =
            (&mut result, client.version == STATELESS || rpc.method == "server/discover")
        {
            result.entry("resultType").or_insert("complete".into());
            if rpc.method != "tools/call" {
                // The tools follow the operator's options, which the next start may change.
                result.extend([("ttlMs".into(), 0.into()), ("cacheScope".into(), "private".into())]);
                result.insert("_meta".into(), json!({"io.modelcontextprotocol/serverInfo": server_info()}));
            }
        }
        Ok(result)
    }

    fn initialize(&mut self, params: &Map<String, Value>) -> Value {
        let asked = params.get("protocolVersion").and_then(Value::as_str);
        let version = WITH_HANDSHAKE.into_iter().find(|version| Some(*version) == asked).unwrap_or(WITH_HANDSHAKE[0]);
        self.client = Some(Client { version, can_elicit: params.get("capabilities").is_some_and(can_elicit) });
        json!({"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server_info(), "instructions": self.instructions()})
    }

    fn instructions(&self) -> String {
        let has_brief = self.session.tools().iter().any(|tool| tool.name == "brief");
        [INSTRUCTIONS, if has_brief { BRIEF_FIRST } else { "" }].concat()
    }
}

fn describe(tool: &Definition) -> Value {
    let only_reads = tool.kind == ToolKind::Reads;
    let annotations = json!({
        "readOnlyHint": only_reads,
        "destructiveHint": tool.is_destructive,
        "idempotentHint": only_reads,
        "openWorldHint": tool.reaches_network,
    });
    json!({"name": tool.name, "description": tool.description, "inputSchema": tool.parameters, "annotations": annotations})
}

fn server_info() -> Value {
    json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}
