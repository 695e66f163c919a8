//! JSON-RPC 2.0 messages.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::encode::encode;
use super::versions::{STATELESS, VERSION_KEY};

/// A request: a message that awaits an answer.
#[derive(Clone)]
pub struct RpcRequest {
    pub id: Value,
    pub method: String,
    pub params: Map<String, Value>,
    pub cancelled: bool,
}

pub enum RpcMessage {
    Request(RpcRequest),
    Notification {
        method: String,
        params: Map<String, Value>,
    },
    /// The client's answer to a request of ours. An error has a null `result`.
    Response {
        id: Value,
        result: Value,
    },
    Invalid(RpcResponse),
}

impl From<Value> for RpcMessage {
    fn from(message: Value) -> Self {
        let Value::Object(mut fields) = message else {
            return Self::Invalid(RpcResponse::new(
                None,
                Err(RpcError::invalid_request("a message must be a JSON object")),
            ));
        };
        let id = fields.shift_remove("id");
        let is_usable = |id: &Value| id.is_string() || id.is_number();
        let invalid = |fault| Self::Invalid(RpcResponse::new(id.clone().filter(is_usable), Err(fault)));
        let method = match fields.shift_remove("method") {
            Some(Value::String(method)) => method,
            None if fields.contains_key("result") || fields.contains_key("error") => {
                return Self::Response {
                    id: id.unwrap_or_default(),
                    result: fields.shift_remove("result").unwrap_or_default(),
                };
            }
            _ => return invalid(RpcError::invalid_request("a request needs `method`, a string")),
        };
        if fields.get("jsonrpc").is_none_or(|version| version != "2.0") {
            return invalid(RpcError::invalid_request("a request needs \"jsonrpc\": \"2.0\""));
        }
        let params = match fields.shift_remove("params") {
            Some(Value::Object(params)) => params,
            Some(params) if !params.is_null() && id.is_some() => {
                return invalid(RpcError::invalid_params("`params` must be an object"));
            }
            _ => Map::new(),
        };
        match &id {
            None => Self::Notification { method, params },
            Some(id) if is_usable(id) => Self::Request(RpcRequest { id: id.clone(), method, params, cancelled: false }),
            Some(_) => invalid(RpcError::invalid_request("`id` must be a string or a number")),
        }
    }
}

#[derive(Serialize)]
pub struct RpcResponse {
    jsonrpc: &'static str,
    /// MCP leaves out an id that could not be read, where plain JSON-RPC has null.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Box<RpcError>>,
}

impl RpcResponse {
    pub fn new(id: Option<Value>, outcome: Result<Value, RpcError>) -> Self {
        let (result, error) = outcome.map_or_else(|fault| (None, Some(Box::new(fault))), |result| (Some(result), None));
        Self { jsonrpc: "2.0", id, result, error }
    }

    pub fn to_line(&self) -> serde_json::Result<Vec<u8>> {
        let mut line = Vec::with_capacity(8 * 1024);
        if let (Some(id), Some(result)) = (&self.id, &self.result) {
            line.extend(br#"{"jsonrpc":"2.0","id":"#);
            encode(id, &mut line);
            line.extend(br#","result":"#);
            encode(result, &mut line);
            line.push(b'}');
        } else {
            serde_json::to_writer(&mut line, self)?;
        }
        line.push(b'\n');
        Ok(line)
    }
}

#[derive(Serialize)]
pub struct RpcError {
    pub code: i32,
    pub message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

impl RpcError {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: crate::types::reply::clipped(&message.into(), 1024), data: Value::Null }
    }

    pub fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(-32600, message)
    }

    pub fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(-32602, message)
    }
}

pub fn pong(params: &Map<String, Value>) -> Value {
    let is_stateless = params.get("_meta").is_some_and(|meta| meta[VERSION_KEY] == STATELESS);
    if is_stateless { json!({"resultType": "complete"}) } else { json!({}) }
}
