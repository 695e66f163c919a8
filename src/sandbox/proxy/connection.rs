//! One connection from a command: where it may go, and carrying its bytes there and back.

use std::io::{self, BufReader, Write};
use std::net::{IpAddr, Shutdown, SocketAddr, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::traffic::{Contact, Obstacle, Traffic};
use super::{http, rules};
use crate::settings::network::{Destination, Host};
use crate::types::sync::locked;

/// For each address of a host.
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// For a client that was refused to finish sending. Closing before that would cost it our answer.
const LINGER_TIME: Duration = Duration::from_secs(1);

pub type Resolver = Box<dyn Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync>;

/// What all connections of one run share.
pub struct Gateway {
    pub list: Vec<Destination>,
    resolve: Resolver,
    traffic: Mutex<Traffic>,
    /// `None` once the run is over.
    streams: Mutex<Option<Vec<Weak<TcpStream>>>>,
}

impl Gateway {
    pub fn new(list: Vec<Destination>, resolve: Resolver) -> Self {
        Self { list, resolve, traffic: Mutex::default(), streams: Mutex::new(Some(Vec::new())) }
    }

    /// Serves a client of the HTTP proxy. `sending` is dropped once the client has nothing more to send.
    pub fn serve_proxy(&self, client: TcpStream, sending: impl Sized) -> io::Result<()> {
        let client = self.adopt(client)?;
        let mut reader = BufReader::new(&*client);
        let head = http::read_head(&mut reader)?;
        if head.is_empty() {
            return Ok(());
        }
        let request = match http::parse_request(&head) {
            Ok(request) => request,
            Err(fault) => {
                locked(&self.traffic).malformed.get_or_insert(fault);
                return refuse(reader, "400 Bad Request", fault);
            }
        };
        let place = format!("{}:{}", request.host, request.port);
        let server = match self.reach(request.host, request.port) {
            Ok(server) => self.adopt(server)?,
            Err(Obstacle::Unreachable(why)) => return refuse(reader, "502 Bad Gateway", &format!("{place}: {why}")),
            Err(_) => return refuse(reader, "403 Forbidden", &format!("the network list does not allow {place}")),
        };
        match &request.head {
            Some(head) => (&*server).write_all(head)?,
            None => (&*client).write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?,
        }
        relay(reader, &server, request.head.is_some(), sending)
    }

    /// Serves a client of a local port.
    pub fn serve_port(&self, client: TcpStream, port: u16, sending: impl Sized) -> io::Result<()> {
        let client = self.adopt(client)?;
        let Ok(server) = self.reach(Host::Localhost, port) else { return Ok(()) };
        relay(BufReader::new(&*client), &*self.adopt(server)?, false, sending)
    }

    /// Ends every connection, and any that is still being made.
    pub fn close(&self) -> Traffic {
        for stream in locked(&self.streams).take().iter().flatten().filter_map(Weak::upgrade) {
            let _ = stream.shutdown(Shutdown::Both);
        }
        std::mem::take(&mut locked(&self.traffic))
    }

    /// Dials only the very addresses that were vetted, so a name that changes its address gains nothing.
    fn reach(&self, host: Host, port: u16) -> Result<TcpStream, Obstacle> {
        let record = |obstacle: Option<&Obstacle>| {
            locked(&self.traffic).record(Contact { host: host.clone(), port, obstacle: obstacle.cloned() });
        };
        let addresses = self.vet(&host, port);
        record(addresses.as_ref().err());
        connect(&addresses?).inspect_err(|obstacle| record(Some(obstacle)))
    }

    pub(super) fn vet(&self, host: &Host, port: u16) -> Result<Vec<SocketAddr>, Obstacle> {
        let local = || rules::local_ports(&self.list).into_iter().filter(|address| address.port() == port);
        let is_listed =
            if *host == Host::Localhost { local().next().is_some() } else { rules::is_listed(&self.list, host, port) };
        if !is_listed {
            return Err(Obstacle::Unlisted);
        }
        let found = match host {
            Host::Localhost => return Ok(local().collect()),
            Host::Address(ip) if local().any(|address| address.ip() == *ip) => return Ok(vec![(*ip, port).into()]),
            Host::Address(ip) => vec![*ip],
            Host::Name(name) => (self.resolve)(name).map_err(|error| Obstacle::Unreachable(error.to_string()))?,
        };
        let addresses = found.iter().map(|&ip| SocketAddr::new(ip, port));
        let allowed: Vec<SocketAddr> = addresses.filter(|&address| rules::may_dial(&self.list, address)).collect();
        match found.first() {
            Some(ip) if allowed.is_empty() => Err(Obstacle::Private(ip.to_canonical())),
            _ => Ok(allowed),
        }
    }

    /// Notes the stream, so that `close` can end it.
    fn adopt(&self, stream: TcpStream) -> io::Result<Arc<TcpStream>> {
        stream.set_nonblocking(false)?;
        // The two ends have already gathered their small writes.
        stream.set_nodelay(true)?;
        let stream = Arc::new(stream);
        let mut streams = locked(&self.streams);
        let streams = streams.as_mut().ok_or(io::ErrorKind::ConnectionAborted)?;
        streams.retain(|stream| stream.strong_count() > 0);
        streams.push(Arc::downgrade(&stream));
        Ok(stream)
    }
}

fn connect(addresses: &[SocketAddr]) -> Result<TcpStream, Obstacle> {
    let mut first_error = None;
    for address in addresses {
        match TcpStream::connect_timeout(address, CONNECT_TIME) {
            Ok(stream) => return Ok(stream),
            Err(error) => first_error = first_error.or(Some(error.to_string())),
        }
    }
    Err(Obstacle::Unreachable(first_error.unwrap_or("it has no address".to_owned())))
}

fn refuse(mut reader: BufReader<&TcpStream>, status: &str, reason: &str) -> io::Result<()> {
    let mut client = *reader.get_ref();
    client.write_all(http::error_response(status, reason).as_bytes())?;
    client.shutdown(Shutdown::Write)?;
    client.set_read_timeout(Some(LINGER_TIME))?;
    io::copy(&mut reader, &mut io::sink()).map(drop)
}

/// Copies both ways until both have ended. One side may stop sending and still wait for an answer.
fn relay(
    mut from_client: BufReader<&TcpStream>,
    server: &TcpStream,
    is_http: bool,
    sending: impl Sized,
) -> io::Result<()> {
    let client = *from_client.get_ref();
    std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, || {
            let copied = copy_answer(server, client, is_http);
            let _ = client.shutdown(if copied.is_ok() { Shutdown::Write } else { Shutdown::Both });
        })?;
        // Only a client that has gone is a reason to drop what the server still has to say.
        let has_gone = io::copy(&mut from_client, &mut &*server).is_err() && client.peer_addr().is_err();
        let _ = server.shutdown(if has_gone { Shutdown::Both } else { Shutdown::Write });
        drop(sending);
        Ok(())
    })
}

fn copy_answer(server: &TcpStream, mut client: &TcpStream, is_http: bool) -> io::Result<u64> {
    let mut reader = BufReader::new(server);
    let mut expects_head = is_http;
    while expects_head {
        let head = http::read_head(&mut reader)?;
        expects_head = http::is_interim_response(&head);
        client.write_all(&http::closing_response(&head).unwrap_or(head))?;
    }
    io::copy(&mut reader, &mut client)
}
