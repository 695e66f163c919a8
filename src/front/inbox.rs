//! Standard input as a queue of messages, read ahead only so far, so that a long file waits in its pipe.

use std::collections::VecDeque;
use std::io;

use super::lines::{Line, Splitter};
use crate::host::stdio;
use crate::types::json_size::count_values;

/// How far ahead a cancel can be seen.
const READ_AHEAD_BYTES: usize = 8 << 20;
/// Roughly what a decoded message takes beyond its text.
const MESSAGE_OVERHEAD: usize = 1024;

pub struct Inbox<T> {
    splitter: Splitter,
    buffer: Box<[u8]>,
    /// Set at the end of input, with the error if that is what ended it.
    end: Option<io::Result<()>>,
    queue: VecDeque<(T, usize)>,
    queued_bytes: usize,
}

impl<T> Inbox<T> {
    pub fn new() -> Self {
        Self {
            splitter: Splitter::new(),
            buffer: vec![0; 1 << 16].into(),
            end: None,
            queue: VecDeque::new(),
            queued_bytes: 0,
        }
    }

    /// Waits for the next line. `None` at the end of input.
    pub fn wait_for_line(&mut self) -> Option<Line> {
        while self.splitter.lines.is_empty() && self.end.is_none() {
            self.read();
        }
        self.splitter.lines.pop_front()
    }

    /// A line that has been read already.
    pub fn buffered_line(&mut self) -> Option<Line> {
        self.splitter.lines.pop_front()
    }

    /// A line that can be had without waiting, while the queue has room.
    pub fn ready_line(&mut self) -> Option<Line> {
        while self.splitter.lines.is_empty() && self.end.is_none() && self.has_room() && stdio::input_is_ready() {
            self.read();
        }
        self.buffered_line()
    }

    pub fn has_room(&self) -> bool {
        self.queued_bytes < READ_AHEAD_BYTES
    }

    pub fn push(&mut self, message: T, line: &Line) {
        let (Line::Whole(bytes) | Line::TooLong(bytes)) = line;
        // A line with too many values was refused unparsed.
        let values = if bytes.len() > MESSAGE_OVERHEAD { count_values(bytes).unwrap_or(0) } else { 0 };
        let weight = bytes.len() + MESSAGE_OVERHEAD.max(values * size_of::<serde_json::Value>());
        self.queued_bytes += weight;
        self.queue.push_back((message, weight));
    }

    pub fn pop(&mut self) -> Option<T> {
        self.remove(0)
    }

    pub fn remove(&mut self, place: usize) -> Option<T> {
        let (message, bytes) = self.queue.remove(place)?;
        self.queued_bytes -= bytes;
        Some(message)
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn queued(&mut self) -> impl Iterator<Item = &mut T> {
        self.queue.iter_mut().map(|(message, _)| message)
    }

    pub fn at(&self, place: usize) -> Option<&T> {
        self.queue.get(place).map(|(message, _)| message)
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// The error that ended the input, if one did.
    pub fn close(self) -> io::Result<()> {
        self.end.unwrap_or(Ok(()))
    }

    fn read(&mut self) {
        match stdio::read(&mut self.buffer) {
            Ok(length @ 1..) => self.splitter.push(&self.buffer[..length]),
            ended => {
                self.splitter.finish();
                self.end = Some(ended.map(drop));
            }
        }
    }
}
