//! The connection to the client: queues its requests, and handles what cannot wait for a running one.

use std::collections::VecDeque;
use std::io;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::rpc::{RpcError, RpcMessage, RpcRequest, RpcResponse, pong};
use crate::front::decode::{too_long, too_many_values};
use crate::front::inbox::Inbox;
use crate::front::lines::Line;
use crate::front::outbox::Outbox;
use crate::front::send;
use crate::types::request::BadLine;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// One line's requests. A message that was invalid has its answer already.
struct QueuedLine {
    messages: VecDeque<Result<RpcRequest, RpcResponse>>,
    is_batch: bool,
}

impl QueuedLine {
    fn requests(&self) -> impl Iterator<Item = &RpcRequest> {
        self.messages.iter().flatten()
    }
}

struct Running {
    id: Value,
    cancelled: bool,
    progress_token: Option<Value>,
    started: Instant,
    reports: u32,
    /// How many lines at the front of the queue have had their chance to overtake it.
    passed_over: usize,
}

pub struct Connection {
    inbox: Inbox<QueuedLine>,
    /// What the client has not yet taken of an answer that overtook the running request.
    outbox: Outbox,
    /// What is left of the line in hand. It stays here so that it can be cancelled.
    line: VecDeque<Result<RpcRequest, RpcResponse>>,
    running: Option<Running>,
    /// The id of our request that awaits the client's answer, and that answer.
    awaited: Option<(Value, Option<Value>)>,
}

impl Connection {
    pub fn new() -> Self {
        Self { inbox: Inbox::new(), outbox: Outbox::default(), line: VecDeque::new(), running: None, awaited: None }
    }

    /// Takes up the next line that has requests, and says whether it is a batch. `None` at the end of input.
    pub fn next_line(&mut self) -> io::Result<Option<bool>> {
        self.running = None;
        while self.inbox.is_empty() {
            let Some(line) = self.inbox.wait_for_line() else { return Ok(None) };
            self.accept(&line)?;
        }
        while let Some(line) = self.inbox.buffered_line() {
            self.accept(&line)?;
        }
        Ok(self.inbox.pop().map(|QueuedLine { messages, is_batch }| {
            self.line = messages;
            is_batch
        }))
    }

    pub fn next_message(&mut self) -> Option<Result<RpcRequest, RpcResponse>> {
        self.line.pop_front()
    }

    pub fn close(self) -> io::Result<()> {
        self.inbox.close()
    }

    pub fn begin(&mut self, rpc: &RpcRequest) {
        let progress_token = rpc
            .params
            .get("_meta")
            .and_then(|meta| meta.get("progressToken"))
            .filter(|token| !token.is_null())
            .cloned();
        let (id, cancelled) = (rpc.id.clone(), rpc.cancelled);
        self.running =
            Some(Running { id, cancelled, progress_token, started: Instant::now(), reports: 0, passed_over: 0 });
    }

    pub fn is_cancelled(&self) -> bool {
        self.running.as_ref().is_some_and(|running| running.cancelled)
    }

    /// Takes in what has arrived while a request runs, and reports progress if it is due.
    pub fn attend(&mut self) -> io::Result<()> {
        self.outbox.send_some()?;
        while let Some(line) = self.inbox.ready_line() {
            self.accept(&line)?;
        }
        let Some(running @ Running { progress_token: Some(_), cancelled: false, .. }) = &mut self.running else {
            return Ok(());
        };
        let due = (running.started.elapsed().as_millis() / PROGRESS_INTERVAL.as_millis()) as u32;
        if due <= running.reports || !self.outbox.is_empty() {
            return Ok(());
        }
        running.reports = due;
        let params = json!({"progressToken": running.progress_token, "progress": due, "message": format!("running for {due} s")});
        self.outbox.post(&json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}))
    }

    /// The next queued request, with its place, if neither it nor any before it changes anything. Each is given once.
    pub fn next_to_overtake(&mut self, changes_nothing: fn(&RpcRequest) -> bool) -> Option<(usize, RpcRequest)> {
        // Input that has ended is a script, which counts on its order.
        if !self.line.is_empty() || !self.outbox.is_empty() || self.inbox.has_ended() {
            return None;
        }
        let running = self.running.as_mut().filter(|running| !running.cancelled)?;
        loop {
            let place = running.passed_over;
            let queued = self.inbox.at(place).filter(|queued| queued.requests().all(changes_nothing))?;
            running.passed_over += 1;
            if let Some(rpc) = queued.requests().find(|rpc| !queued.is_batch && !rpc.cancelled) {
                return Some((place, rpc.clone()));
            }
        }
    }

    pub fn is_cancelled_at(&self, place: usize) -> bool {
        self.inbox.at(place).is_some_and(|queued| queued.requests().any(|rpc| rpc.cancelled))
    }

    /// `place` is the last that `next_to_overtake` gave.
    pub fn answer_queued(&mut self, place: usize, answer: &RpcResponse) {
        self.inbox.remove(place);
        self.running.iter_mut().for_each(|running| running.passed_over = place);
        // If this fails, so does the next `attend`.
        let _ = self.outbox.post(answer);
    }

    pub fn finish_sending(&mut self) -> io::Result<()> {
        self.outbox.send_all()
    }

    /// Sends a request and waits for its result. Null if the client fails it, cancels the running call, or leaves.
    pub fn ask(&mut self, id: Value, mut request: Value) -> io::Result<Value> {
        (request["jsonrpc"], request["id"]) = ("2.0".into(), id.clone());
        send(&request)?;
        self.awaited = Some((id.clone(), None));
        while matches!(self.awaited, Some((_, None))) && !self.is_cancelled() && self.inbox.has_room() {
            let Some(line) = self.inbox.wait_for_line() else { break };
            self.accept(&line)?;
        }
        let result = self.awaited.take().and_then(|(_, result)| result);
        if result.is_none() {
            send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}))?;
        }
        Ok(result.unwrap_or_default())
    }

    fn accept(&mut self, line: &Line) -> io::Result<()> {
        let (messages, is_batch) = messages_in(line);
        let mut queued = Vec::new();
        for message in messages {
            match message {
                RpcMessage::Request(rpc) if rpc.method == "ping" && self.running.is_some() && !is_batch => {
                    self.finish_sending()?;
                    send(&RpcResponse::new(Some(rpc.id), Ok(pong(&rpc.params))))?;
                }
                RpcMessage::Request(rpc) => queued.push(Ok(rpc)),
                RpcMessage::Invalid(answer) => queued.push(Err(answer)),
                RpcMessage::Notification { method, params } if method == "notifications/cancelled" => {
                    params.get("requestId").into_iter().for_each(|id| self.cancel(id));
                }
                RpcMessage::Notification { .. } => {}
                RpcMessage::Response { id, result } => {
                    if let Some((_, slot)) = self.awaited.as_mut().filter(|(awaited, _)| *awaited == id) {
                        *slot = Some(result);
                    }
                }
            }
        }
        if !queued.is_empty() {
            self.inbox.push(QueuedLine { messages: queued.into(), is_batch }, line);
        }
        Ok(())
    }

    fn cancel(&mut self, id: &Value) {
        if let Some(running) = self.running.as_mut().filter(|running| running.id == *id) {
            running.cancelled = true;
        }
        let queued = self.inbox.queued().flat_map(|queued| &mut queued.messages).chain(&mut self.line).flatten();
        queued.filter(|rpc| rpc.id == *id && rpc.method != "initialize").for_each(|rpc| rpc.cancelled = true);
    }
}

/// A line's messages, and whether they came as a batch.
fn messages_in(line: &Line) -> (Vec<RpcMessage>, bool) {
    let refused = |id, fault| (vec![RpcMessage::Invalid(RpcResponse::new(id, Err(fault)))], false);
    let too_large = |bad: BadLine| {
        let id = bad.id.and_then(|id| serde_json::to_value(id).ok());
        refused(id, RpcError::invalid_request(bad.failure.to_string()))
    };
    let bytes = match line {
        Line::TooLong(start) => return too_large(too_long(start)),
        Line::Whole(bytes) => bytes,
    };
    if let Some(bad) = too_many_values(bytes) {
        return too_large(bad);
    }
    match serde_json::from_slice(bytes) {
        Ok(Value::Array(batch)) if !batch.is_empty() => (batch.into_iter().map(RpcMessage::from).collect(), true),
        Ok(message) => (vec![RpcMessage::from(message)], false),
        Err(error) => refused(None, RpcError::new(-32700, format!("this line is not valid JSON: {error}"))),
    }
}
