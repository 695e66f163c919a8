//! What to say of the connections that a command with a network list tried.

use serde_json::json;

use super::invocation::Invocation;
use crate::sandbox::{Contact, EffectiveMode, Obstacle, Traffic, is_public};
use crate::settings::network::{Destination, Host, WEB_PORTS};
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::{Reply, clipped, counted};

/// A note names no more hosts than this. `data.network` has the rest.
const NAMED: usize = 5;

/// No other mode can keep a command from going around the proxy.
pub fn check_mode(invocation: &Invocation, mode: EffectiveMode) -> Result<()> {
    if invocation.command.network_list.is_none() || mode == EffectiveMode::Namespaces {
        return Ok(());
    }
    let name = &invocation.name;
    let message = format!(
        "`{name}` has a network list, which needs the `namespaces` sandbox, not `{mode}`, so nothing was run. Tell the \
        user: `action-shell doctor` shows how to get it, or `network` under [commands.{name}] can be true or false."
    );
    Err(Failure::new(Code::SandboxUnavailable, message))
}

pub fn with_traffic(reply: Reply, invocation: &Invocation, traffic: &Traffic, failed: bool) -> Reply {
    let Some(list) = &invocation.command.network_list else { return reply };
    let Traffic { contacts, left_out, malformed } = traffic;
    let entry = |it: &Contact| json!({"host": it.host.to_string(), "port": it.port, "allowed": it.is_allowed()});
    let is_unused = failed && contacts.is_empty() && malformed.is_none();
    reply
        .data("network", contacts.iter().map(entry).collect::<Vec<_>>())
        .notes(refusal_note(contacts, list, &invocation.name))
        .notes(contacts.iter().find_map(unreachable_note))
        .notes(malformed.map(|fault| format!("The network proxy refused a request: {fault}.")))
        .notes((*left_out > 0).then(|| format!("`data.network` leaves out {}.", counted(*left_out, "connection"))))
        .notes(is_unused.then(|| {
            let listed = clipped(&quoted(list.iter()), 200);
            format!("The command can reach only [{listed}], and hosts only through the proxy that HTTPS_PROXY names.")
        }))
}

fn refusal_note(contacts: &[Contact], list: &[Destination], name: &str) -> Option<String> {
    let refused: Vec<&Contact> = contacts.iter().filter(|contact| !contact.is_allowed()).collect();
    let named = refused.get(..refused.len().min(NAMED)).filter(|named| !named.is_empty())?;
    let mut places: Vec<String> = named.iter().map(|contact| place(contact)).collect();
    places.extend((refused.len() > NAMED).then(|| format!("and {} more", refused.len() - NAMED)));
    let mut missing: Vec<Destination> = Vec::new();
    for entry in named.iter().map(|contact| entry_for(contact)) {
        if !missing.contains(&entry) {
            missing.push(entry);
        }
    }
    let line = format!("network = [{}]", quoted(list.iter().chain(&missing)));
    let remedy = if line.len() <= 300 {
        format!("set `{line}`")
    } else {
        format!("add {} to `network`", quoted(missing.iter()))
    };
    Some(format!("The network list refused {}; the user can {remedy} under [commands.{name}].", places.join(", ")))
}

fn place(Contact { host, port, obstacle }: &Contact) -> String {
    match (host, obstacle) {
        (Host::Name(_), Some(Obstacle::Private(ip))) => format!("{host}:{port} (its address, {ip}, is private)"),
        _ => format!("{host}:{port}"),
    }
}

/// The entry that would let the contact through.
fn entry_for(contact: &Contact) -> Destination {
    let host = match contact.obstacle {
        Some(Obstacle::Private(ip)) => Host::Address(ip),
        _ => contact.host.clone(),
    };
    let is_private = match host {
        Host::Localhost => true,
        Host::Name(_) => false,
        Host::Address(ip) => !is_public(ip),
    };
    let port = Some(contact.port).filter(|port| is_private || !WEB_PORTS.contains(port));
    Destination { host, is_wildcard: false, port }
}

fn unreachable_note(contact: &Contact) -> Option<String> {
    let Some(Obstacle::Unreachable(why)) = &contact.obstacle else { return None };
    Some(format!("{} is allowed, but could not be reached: {}.", place(contact), clipped(why, 150)))
}

fn quoted<'a>(entries: impl Iterator<Item = &'a Destination>) -> String {
    entries.map(|entry| format!("\"{entry}\"")).collect::<Vec<_>>().join(", ")
}
