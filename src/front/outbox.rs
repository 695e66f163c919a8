//! Sends without waiting for the reader, so that one who is slow cannot keep a command from being watched.

use std::collections::VecDeque;
use std::io;

use serde::Serialize;

use crate::host::stdio;

#[derive(Default)]
pub struct Outbox(VecDeque<u8>);

impl Outbox {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn post(&mut self, message: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, message)?;
        self.0.push_back(b'\n');
        self.send_some()
    }

    pub fn send_some(&mut self) -> io::Result<()> {
        while !self.is_empty() && stdio::output_is_ready() {
            // A pipe that is ready has room for this much.
            let length = self.0.len().min(libc::PIPE_BUF);
            stdio::write(&self.0.make_contiguous()[..length])?;
            self.0.drain(..length);
        }
        Ok(())
    }

    /// Waits for the reader. Call it before anything else is written.
    pub fn send_all(&mut self) -> io::Result<()> {
        stdio::write(std::mem::take(&mut self.0).make_contiguous())
    }
}
