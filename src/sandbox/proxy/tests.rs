//! Addresses are judged without connecting. The only servers are the tests' own, and no name reaches a real resolver.

use std::io::{self, BufReader, Read, Write};
use std::net::{IpAddr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::channel;
use std::thread::{self, JoinHandle};

use rustix::event::{PollFd, PollFlags, poll};

use super::connection::{Gateway, Resolver};
use super::{Contact, Obstacle, Proxy, Traffic, http, rules};
use crate::settings::network::{Destination, Host, host_and_port};

fn list(entries: &str) -> Vec<Destination> {
    entries.split_whitespace().map(|entry| entry.parse().unwrap()).collect()
}

fn resolving_to(addresses: &str) -> Resolver {
    let addresses: Vec<IpAddr> = addresses.split(' ').map(|address| address.parse().unwrap()).collect();
    Box::new(move |_| Ok(addresses.clone()))
}

/// The addresses that would be dialled, or the obstacle.
fn vetted(entries: &str, wanted: &str, resolve: Resolver) -> String {
    let (host, port) = host_and_port(wanted).unwrap();
    match Gateway::new(list(entries), resolve).vet(&host, port.unwrap()) {
        Ok(addresses) => addresses.iter().map(SocketAddr::to_string).collect::<Vec<_>>().join(" "),
        Err(obstacle) => format!("{obstacle:?}"),
    }
}

#[test]
fn a_list_names_whole_labels_and_exact_ports() {
    for (entries, wanted, is_listed) in [
        ("", "example.org:443", false),
        ("example.org", "example.org:80", true),
        ("example.org", "EXAMPLE.org.:443", true),
        ("example.org", "example.org:22", false),
        ("example.org:8443", "example.org:8443", true),
        ("example.org:8443", "example.org:443", false),
        ("example.org", "a.example.org:443", false),
        ("example.org", "example.org.test:443", false),
        ("*.example.org", "a.example.org:443", true),
        ("*.example.org", "a.b.example.org:443", true),
        ("*.example.org", "example.org:443", false),
        ("*.example.org", "anexample.org:443", false),
        ("a.test:1 b.test:2", "a.test:2", false),
        ("localhost:5432", "127.0.0.1:5432", true),
        ("localhost:5432", "[::1]:5432", true),
        ("localhost:5432", "127.0.0.2:5432", false),
        ("localhost:5432", "localhost:5433", false),
        ("10.0.0.5:80", "[::ffff:10.0.0.5]:80", true),
    ] {
        let (host, port) = host_and_port(wanted).unwrap();
        assert_eq!(rules::is_listed(&list(entries), &host, port.unwrap()), is_listed, "{wanted} in [{entries}]");
    }
}

#[test]
fn only_addresses_that_the_internet_routes_are_public() {
    let private = "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 127.255.0.9 \
        168.63.129.16 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 \
        192.168.0.1 198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 \
        :: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 100::1 2001::1 2001:1ff::1 \
        2001:db8::1 2002:7f00:1::1 3fff::1 fc00::1 fd00::254 fe80::1 fec0::1 ff02::1";
    let public = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255 \
        172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 \
        ::ffff:11.0.0.0 64:ff9b::b00:0 2001:200::1 2600::1";
    for (addresses, is_public) in [(private, false), (public, true)] {
        for address in addresses.split_whitespace() {
            assert_eq!(rules::is_public(address.parse().unwrap()), is_public, "{address}");
        }
    }
}

#[test]
fn a_private_address_is_dialled_only_if_it_is_listed_with_its_port() {
    for (entries, wanted, found, outcome) in [
        ("a.test", "a.test:443", "11.0.0.1", "11.0.0.1:443"),
        ("a.test", "a.test:443", "10.0.0.5", "Private(10.0.0.5)"),
        ("a.test", "a.test:443", "::ffff:127.0.0.1", "Private(127.0.0.1)"),
        ("a.test", "a.test:443", "10.0.0.5 11.0.0.1 ::1", "11.0.0.1:443"),
        ("a.test 10.0.0.5:443", "a.test:443", "10.0.0.5", "10.0.0.5:443"),
        ("a.test 10.0.0.5:80", "a.test:443", "10.0.0.5", "Private(10.0.0.5)"),
        ("a.test 10.0.0.5", "a.test:443", "10.0.0.5", "Private(10.0.0.5)"),
        ("a.test localhost:443", "a.test:443", "127.0.0.1", "Private(127.0.0.1)"),
        ("10.0.0.5", "10.0.0.5:80", "11.0.0.1", "Private(10.0.0.5)"),
        ("127.0.0.1", "localhost:80", "11.0.0.1", "Unlisted"),
        ("11.0.0.2", "11.0.0.2:80", "11.0.0.1", "11.0.0.2:80"),
        ("a.test", "11.0.0.1:443", "11.0.0.1", "Unlisted"),
        ("localhost:5432", "localhost:5432", "11.0.0.1", "127.0.0.1:5432 [::1]:5432"),
        ("127.0.0.1:5432", "localhost:5432", "11.0.0.1", "127.0.0.1:5432"),
    ] {
        assert_eq!(vetted(entries, wanted, resolving_to(found)), outcome, "{wanted} in [{entries}]");
    }
}

#[test]
fn an_unlisted_name_is_never_looked_up() {
    assert_eq!(vetted("a.test", "secret.b.test:443", Box::new(|name| panic!("looked up {name}"))), "Unlisted");
}

#[test]
fn a_host_has_one_spelling() {
    let long = format!("{}.test", "a".repeat(64));
    let odd = "2130706433 0x7f000001 0x7f.1 0177.0.0.1 127.1 127.0.0.1. 1.2.3.4.5 a..test .a.test a.test.. a_b.test \
        b.test\0.a.test b.test%00.a.test user@a.test b.test#.a.test b.test\\.a.test bücher.test ::1 [::1%lo] [a.test] \
        a.test: a.test:0 a.test:+80 a.test:65536 a.test:80:80 :80 .";
    for text in odd.split(' ').chain([&*long, "", "a b.test"]) {
        assert!(host_and_port(text).is_err(), "{text:?}");
    }
    for entry in
        ["*", "*.*.test", "a*.test", "*.10.0.0.5", "*.localhost:80", "localhost", "https://a.test", "10.0.0.0/8"]
    {
        assert!(entry.parse::<Destination>().is_err(), "{entry}");
    }
}

#[test]
fn a_plain_request_is_sent_on_for_the_host_in_its_url() {
    let head = "GET http://a.test:81?q HTTP/1.1\r\nhost: b.test\r\nProxy-Authorization: x\r\nAccept: */*\r\n\r\n";
    let request = http::parse_request(head.as_bytes()).unwrap();
    assert_eq!((request.host, request.port), (Host::Name("a.test".into()), 81));
    let sent = String::from_utf8(request.head.unwrap()).unwrap();
    assert_eq!(sent, "GET /?q HTTP/1.1\r\nHost: a.test:81\r\nAccept: */*\r\nConnection: close\r\n\r\n");

    for line in ["GET /", "GET https://a.test/", "GET http://a.test@b.test/", "CONNECT a.test", "GET http:///"] {
        assert!(http::parse_request(format!("{line} HTTP/1.1\r\n\r\n").as_bytes()).is_err(), "{line}");
    }
    let endless = http::read_head(&mut BufReader::new(b"GET http://a.test/".chain(io::repeat(b'a')))).unwrap();
    assert!(http::parse_request(&endless).is_err());
}

#[test]
fn a_flood_of_refusals_hides_no_allowed_contact() {
    let mut traffic = Traffic::default();
    for port in 1..=1000 {
        traffic.record(Contact { host: Host::Localhost, port, obstacle: Some(Obstacle::Unlisted) });
    }
    traffic.record(Contact { host: Host::Localhost, port: 1, obstacle: None });
    assert!(traffic.contacts.last().unwrap().is_allowed());
    assert_eq!(traffic.contacts.len() + traffic.left_out, 1001);
}

/// A server for one connection, and its port.
fn server<T: Send + 'static>(serve: impl FnOnce(TcpStream) -> T + Send + 'static) -> (u16, JoinHandle<T>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    (listener.local_addr().unwrap().port(), thread::spawn(move || serve(listener.accept().unwrap().0)))
}

/// A proxy that allows `a.test` at this port of loopback, and a client of it.
fn proxy_to(port: u16, resolve: Resolver) -> (Proxy, TcpStream) {
    let mut proxy = Proxy::with_resolver(list(&format!("a.test:{port} 127.0.0.1:{port}")), resolve);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    poll(&mut [PollFd::new(&listener, PollFlags::IN)], None).unwrap();
    proxy.add_listener(listener);
    proxy.accept();
    (proxy, client)
}

#[test]
fn a_tunnel_carries_early_bytes_and_an_answer_after_the_client_has_finished() {
    let (port, _) = server(|mut stream| {
        let asked = io::read_to_string(&stream).unwrap();
        write!(stream, "{} bytes", asked.len()).unwrap();
    });
    let (looked_up, lookups) = channel();
    let resolve = move |name: &str| {
        looked_up.send(name.to_owned()).unwrap();
        resolving_to("127.0.0.1")(name)
    };
    let (proxy, mut client) = proxy_to(port, Box::new(resolve));
    client.write_all(format!("CONNECT A.test:{port} HTTP/1.1\r\n\r\n{}", "x".repeat(3_000_000)).as_bytes()).unwrap();
    client.shutdown(Shutdown::Write).unwrap();
    assert_eq!(io::read_to_string(client).unwrap(), "HTTP/1.1 200 Connection established\r\n\r\n3000000 bytes");
    assert_eq!(proxy.finish().contacts, [Contact { host: Host::Name("a.test".into()), port, obstacle: None }]);
    assert_eq!(lookups.try_iter().collect::<Vec<_>>(), ["a.test"]);
}

#[test]
fn a_plain_answer_tells_the_client_not_to_use_the_connection_again() {
    let (port, _) = server(|mut stream| {
        http::read_head(&mut BufReader::new(&stream)).unwrap();
        stream
            .write_all(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nConnection: keep-alive\r\n\r\nbody")
            .unwrap();
    });
    let (_proxy, mut client) = proxy_to(port, resolving_to("127.0.0.1"));
    write!(client, "GET http://a.test:{port}/ HTTP/1.1\r\n\r\n").unwrap();
    let answer = io::read_to_string(client).unwrap();
    assert_eq!(answer, "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nConnection: close\r\n\r\nbody");
}

#[test]
fn no_connection_outlives_the_run() {
    let (port, served) = server(|stream| io::read_to_string(stream).unwrap());
    let (proxy, mut client) = proxy_to(port, resolving_to("127.0.0.1"));
    write!(client, "CONNECT a.test:{port} HTTP/1.1\r\n\r\n").unwrap();
    http::read_head(&mut BufReader::new(&client)).unwrap();
    proxy.finish();
    assert_eq!((served.join().unwrap(), io::read_to_string(client).unwrap()), (String::new(), String::new()));
}

#[test]
fn a_name_that_cannot_be_resolved_is_allowed_but_unreachable() {
    let (proxy, mut client) = proxy_to(443, Box::new(|_| Err(io::Error::other("no such name"))));
    client.write_all(b"CONNECT a.test:443 HTTP/1.1\r\n\r\n").unwrap();
    let answer = io::read_to_string(client).unwrap();
    assert!(answer.starts_with("HTTP/1.1 502 ") && answer.contains("no such name"), "{answer}");
    assert!(proxy.finish().contacts[0].is_allowed());
}
