//! The Model Context Protocol on stdio, in both of its eras: with a handshake (2024-11-05 to 2025-11-25), and with
//! the version and capabilities in every request (2026-07-28).

mod calls;
mod connection;
mod rpc;
mod server;
mod versions;

use std::collections::VecDeque;
use std::io;

use serde_json::{Map, Value, json};

use self::connection::Connection;
use self::rpc::{RpcError, RpcRequest, RpcResponse};
use self::server::{Client, Server};
use self::versions::{CAPABILITIES_KEY, STATELESS, VERSION_KEY, WITH_BATCHES, WITH_HANDSHAKE};
use crate::action::Definition;
use crate::policy::ToolKind;
use crate::session::Session;
use crate::types::token::random_token;

const INSTRUCTIONS: &str = "These tools work on one repository. Paths are relative to its root. There is no shell: \
                            find with search and list, read, change with patch, and check with test.";
const BRIEF_FIRST: &str = " Call brief first: it has the project's instructions, memory and unfinished plans.";

pub fn serve(session: Session) -> io::Result<()> {
    let id_prefix = format!("mcp-{}", random_token::<4>());
    let mut server = Server {
        session,
        connection: Connection::new(),
        client: None,
        id_prefix,
        id_count: 0,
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
            [answer] if !is_batch => super::send(answer)?,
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
            "server/discover" | "tools/list" | "tools/call" => match self.client_of(&rpc) {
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

    fn client_of(&self, rpc: &RpcRequest) -> Result<Client, RpcError> {
        let meta = rpc.params.get("_meta").unwrap_or(&Value::Null);
        let missing =
            |key| RpcError::invalid_params(format!("params._meta needs \"{key}\"; or begin with `initialize`"));
        match (meta[VERSION_KEY].as_str(), self.client) {
            (Some(STATELESS), _) if meta[CAPABILITIES_KEY].is_object() => {
                Ok(Client { version: STATELESS, can_elicit: can_elicit(&meta[CAPABILITIES_KEY]) })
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

/// An empty `elicitation` means forms, as it did before there were modes.
fn can_elicit(capabilities: &Value) -> bool {
    capabilities["elicitation"]
        .as_object()
        .is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}

fn versions() -> Vec<&'static str> {
    [STATELESS].into_iter().chain(WITH_HANDSHAKE).collect()
}

fn server_info() -> Value {
    json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}
