//! Unbuffered standard streams, which also work when the parent left them non-blocking.

use std::fmt::Display;
use std::io::{self, Write};
use std::os::fd::BorrowedFd;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::stdio::{stdin, stdout};

use crate::text::visible;

/// Waits for input. Zero bytes means its end.
pub fn read(buffer: &mut [u8]) -> io::Result<usize> {
    patiently(stdin(), PollFlags::IN, || rustix::io::read(stdin(), &mut *buffer))
}

pub fn input_is_ready() -> bool {
    !poll(stdin(), PollFlags::IN, Some(&Timespec::default())).is_empty()
}

pub fn write(mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[patiently(stdout(), PollFlags::OUT, || rustix::io::write(stdout(), bytes))?..];
    }
    Ok(())
}

pub fn output_is_ready() -> bool {
    !poll(stdout(), PollFlags::OUT, Some(&Timespec::default())).is_empty()
}

pub fn output_is_closed() -> bool {
    poll(stdout(), PollFlags::OUT, Some(&Timespec::default())).intersects(PollFlags::ERR | PollFlags::HUP)
}

/// A line for the operator. Unlike `eprintln!`, it survives a closed stderr.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "action-shell: {}", visible(&message.to_string()));
}

fn patiently(
    stream: BorrowedFd,
    ready: PollFlags,
    mut call: impl FnMut() -> Result<usize, Errno>,
) -> io::Result<usize> {
    loop {
        match call() {
            Err(Errno::INTR) => {}
            Err(Errno::AGAIN) => drop(poll(stream, ready, None)),
            result => return Ok(result?),
        }
    }
}

fn poll(stream: BorrowedFd, ready: PollFlags, timeout: Option<&Timespec>) -> PollFlags {
    let mut streams = [PollFd::new(&stream, ready)];
    rustix::event::poll(&mut streams, timeout).map_or(PollFlags::empty(), |_| streams[0].revents())
}
