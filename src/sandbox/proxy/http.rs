//! The little HTTP that a proxy needs: reading a request's head, and rewriting heads for one exchange.

use std::io::{self, BufRead, Read};

use httparse::{EMPTY_HEADER, Header, Status};

use crate::settings::network::{Host, host_and_port};

const HEAD_BYTES: u64 = 64 * 1024;
const HEADERS: usize = 256;
/// These speak of one connection, so they are not passed on to the next.
const HOP_BY_HOP: [&str; 5] = ["connection", "keep-alive", "proxy-connection", "proxy-authorization", "upgrade"];

#[derive(Debug, PartialEq)]
pub struct ProxyRequest {
    pub host: Host,
    pub port: u16,
    /// What to send to the host. `None` asks for a tunnel.
    pub head: Option<Vec<u8>>,
}

/// Reads up to the first empty line, the end of the input or the limit. What follows stays in `reader`.
pub fn read_head(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let (mut head, mut reader) = (Vec::new(), reader.take(HEAD_BYTES));
    while reader.read_until(b'\n', &mut head)? > 0 && !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {}
    Ok(head)
}

pub fn parse_request(head: &[u8]) -> Result<ProxyRequest, &'static str> {
    let mut headers = [EMPTY_HEADER; HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let (Ok(Status::Complete(_)), Some(method), Some(target), Some(version)) =
        (request.parse(head), request.method, request.path, request.version)
    else {
        return Err("it is not HTTP/1, or its head is cut off or longer than 64 KiB");
    };
    if method == "CONNECT" {
        let (host, port) = host_and_port(target)?;
        return Ok(ProxyRequest { host, port: port.ok_or("CONNECT needs a port")?, head: None });
    }
    let url = target.split_once("://").filter(|(scheme, _)| scheme.eq_ignore_ascii_case("http"));
    let (_, rest) = url.ok_or("only CONNECT and requests for http:// URLs are served")?;
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (host, port) = host_and_port(authority)?;
    let slash = if path.starts_with('/') { "" } else { "/" };
    // The URL alone names the host. A `Host` header that differs could pick another site at the same address.
    let start = format!("{method} {slash}{path} HTTP/1.{version}\r\nHost: {authority}\r\n");
    let others = request.headers.iter().filter(|header| !header.name.eq_ignore_ascii_case("host"));
    Ok(ProxyRequest { host, port: port.unwrap_or(80), head: Some(last_on_connection(start, others)) })
}

/// The head of a final response, changed so that the client asks anew for its next request, which may be for another
/// host. `None` for anything else, such as `100 Continue`.
pub fn closing_response(head: &[u8]) -> Option<Vec<u8>> {
    let mut headers = [EMPTY_HEADER; HEADERS];
    let mut response = httparse::Response::new(&mut headers);
    response.parse(head).ok().filter(Status::is_complete)?;
    let code = response.code.filter(|&code| code >= 200)?;
    let start = format!("HTTP/1.{} {code} {}\r\n", response.version?, response.reason?);
    Some(last_on_connection(start, response.headers.iter()))
}

pub fn is_interim_response(head: &[u8]) -> bool {
    head.starts_with(b"HTTP/1.1 1")
}

/// The proxy's own answer, when it passes nothing on.
pub fn error_response(status: &str, reason: &str) -> String {
    let body = format!("action-shell's proxy: {reason}\n");
    let headers = format!("Content-Type: text/plain\r\nContent-Length: {}\r\nConnection: close", body.len());
    format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}")
}

fn last_on_connection<'a>(start: String, headers: impl Iterator<Item = &'a Header<'a>>) -> Vec<u8> {
    let mut head = start.into_bytes();
    for header in headers.filter(|header| !HOP_BY_HOP.iter().any(|name| header.name.eq_ignore_ascii_case(name))) {
        head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
    }
    head.extend(b"Connection: close\r\n\r\n");
    head
}
