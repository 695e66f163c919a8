//! The record of where a command tried to connect.

use std::net::IpAddr;

use crate::settings::network::Host;
use crate::types::limits::DATA_ITEMS;

#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// Each only once, in the order of the first try.
    pub contacts: Vec<Contact>,
    /// How many connections `contacts` had no room for.
    pub left_out: usize,
    /// Why the first request that could not be read was refused.
    pub malformed: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Contact {
    pub host: Host,
    pub port: u16,
    pub obstacle: Option<Obstacle>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    Unlisted,
    /// The host is listed, but it has only private addresses, such as this one.
    Private(IpAddr),
    /// It was allowed, but could not be resolved or did not answer.
    Unreachable(String),
}

impl Contact {
    pub fn is_allowed(&self) -> bool {
        matches!(self.obstacle, None | Some(Obstacle::Unreachable(_)))
    }
}

impl Traffic {
    /// Allowed and refused contacts each have their own room, so that a flood of one kind cannot hide the other.
    pub(super) fn record(&mut self, contact: Contact) {
        let alike = || self.contacts.iter().enumerate().filter(|(_, known)| known.is_allowed() == contact.is_allowed());
        match alike().find(|(_, known)| (&known.host, known.port) == (&contact.host, contact.port)) {
            Some((index, _)) if contact.obstacle.is_some() => self.contacts[index] = contact,
            Some(_) => {}
            None if alike().count() < DATA_ITEMS / 2 => self.contacts.push(contact),
            None => self.left_out += 1,
        }
    }
}
