//! JSON Lines: a request per line in, an event per request out.

use std::io;

use super::decode::{Message, decode, too_long};
use super::inbox::Inbox;
use super::lines::Line;
use super::poll::InputPoller;
use super::send;
use crate::session::Session;
use crate::types::event::EventKind;
use crate::types::request::{Id, Incoming};

struct Queued {
    incoming: Incoming,
    cancelled: bool,
}

pub fn serve(mut session: Session) -> io::Result<()> {
    let mut inbox = Inbox::new();
    loop {
        // A backlog may hold a cancel for the request at its head. A lone request skips that system call.
        let next_line = if inbox.is_empty() { Inbox::buffered_line } else { Inbox::ready_line };
        while inbox.is_empty() {
            let Some(line) = inbox.wait_for_line() else { return inbox.close() };
            accept(&mut inbox, &line, None);
        }
        while let Some(line) = next_line(&mut inbox) {
            accept(&mut inbox, &line, None);
        }
        let Some(Queued { incoming, cancelled }) = inbox.pop() else { continue };

        let running = incoming.as_ref().ok().map(|request| request.id.clone());
        let poller = InputPoller::new(cancelled, || {
            let mut cancelled = false;
            while let Some(line) = inbox.ready_line() {
                cancelled |= accept(&mut inbox, &line, running.as_ref());
            }
            cancelled
        });
        let event = session.serve(incoming, &poller).event;
        send(&event)?;
        if event.terminal && event.kind == EventKind::Ok {
            return Ok(());
        }
    }
}

/// True if the line cancels the `running` request.
fn accept(inbox: &mut Inbox<Queued>, line: &Line, running: Option<&Id>) -> bool {
    let message = match line {
        Line::Whole(bytes) => decode(bytes),
        Line::TooLong(start) => Message::Incoming(Err(too_long(start))),
    };
    match message {
        Message::Incoming(incoming) => inbox.push(Queued { incoming, cancelled: false }, line),
        Message::Cancel(id) if running == Some(&id) => return true,
        Message::Cancel(id) => {
            let named = inbox.queued().filter(|queued| queued.incoming.as_ref().is_ok_and(|request| request.id == id));
            named.for_each(|queued| queued.cancelled = true);
        }
    }
    false
}
