//! The listeners that a command sees on its loopback, and the variables that point to them.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use super::connection::{Gateway, Resolver};
use super::rules;
use super::traffic::Traffic;
use crate::settings::network::Destination;

/// Below the ports that the kernel hands out, and none that a project's own server is likely to want.
const FIRST_PORT: u16 = 31280;
/// Each takes two threads and two descriptors of the shell's. More wait until one ends.
const CONNECTIONS: usize = 256;
/// How long what a command sent just before its end may take to be passed on.
const LAST_WORDS_TIME: Duration = Duration::from_secs(1);

pub struct Proxy {
    gateway: Arc<Gateway>,
    listeners: Vec<TcpListener>,
    /// Nothing is ever sent: the receiver learns when the last connection has dropped its sender.
    sending: (Sender<()>, Receiver<()>),
}

impl Proxy {
    pub fn new(list: Vec<Destination>) -> Self {
        Self::with_resolver(list, Box::new(resolve))
    }

    pub(super) fn with_resolver(list: Vec<Destination>, resolve: Resolver) -> Self {
        Self { gateway: Arc::new(Gateway::new(list, resolve)), listeners: Vec::new(), sending: channel() }
    }

    /// Where to listen in the command's network: the HTTP proxy, then each local port.
    pub fn addresses(&self) -> Vec<SocketAddr> {
        let local = rules::local_ports(&self.gateway.list);
        let port = (FIRST_PORT..).find(|&port| local.iter().all(|address| address.port() != port));
        [vec![(Ipv4Addr::LOCALHOST, port.unwrap_or(FIRST_PORT)).into()], local].concat()
    }

    /// These replace the operator's own proxy variables, which name nothing that the command can reach.
    pub fn announce(&self, env: &mut BTreeMap<String, String>) {
        let address = self.addresses()[0];
        let url = format!("http://{address}");
        let direct = "localhost,127.0.0.1,::1";
        for (name, value) in [("http_proxy", &*url), ("https_proxy", &url), ("all_proxy", &url), ("no_proxy", direct)] {
            env.extend([name.to_owned(), name.to_ascii_uppercase()].map(|name| (name, value.to_owned())));
        }
        // Node and Java do not read those unless they are told to.
        env.insert("NODE_USE_ENV_PROXY".to_owned(), "1".to_owned());
        let java = env.entry("JAVA_TOOL_OPTIONS".to_owned()).or_default();
        for scheme in ["http", "https"] {
            java.push_str(&format!(" -D{scheme}.proxyHost={} -D{scheme}.proxyPort={}", address.ip(), address.port()));
        }
    }

    /// Takes the listeners in the order of `addresses`.
    pub fn add_listener(&mut self, listener: TcpListener) {
        if listener.set_nonblocking(true).is_ok() {
            self.listeners.push(listener);
        }
    }

    /// Call `accept` when one of these can be read.
    pub fn waiting_on(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.listeners.iter().filter(|_| self.has_room()).map(AsFd::as_fd)
    }

    /// Starts a thread for each connection that waits. It never blocks, and returns even under a flood.
    pub fn accept(&self) {
        for (index, listener) in self.listeners.iter().enumerate() {
            let next = || self.has_room().then(|| listener.accept().ok())?;
            for (client, _) in std::iter::from_fn(next).take(CONNECTIONS) {
                let (gateway, sending) = (Arc::clone(&self.gateway), self.sending.0.clone());
                // If there is no thread to be had, the connection closes.
                let _ = std::thread::Builder::new().spawn(move || match index {
                    0 => gateway.serve_proxy(client, sending),
                    _ => client.local_addr().and_then(|own| gateway.serve_port(client, own.port(), sending)),
                });
            }
        }
    }

    /// Call once the command's processes are gone.
    pub fn finish(self) -> Traffic {
        self.accept();
        let (sender, all_sent) = self.sending;
        drop(sender);
        let _ = all_sent.recv_timeout(LAST_WORDS_TIME);
        self.gateway.close()
    }

    fn has_room(&self) -> bool {
        Arc::strong_count(&self.gateway) <= CONNECTIONS
    }
}

fn resolve(name: &str) -> io::Result<Vec<IpAddr>> {
    Ok((name, 0).to_socket_addrs()?.map(|address| address.ip()).collect())
}
