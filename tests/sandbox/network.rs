//! Network lists. Every server is the test's own, on loopback, and no name is looked up.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::thread;

use serde_json::{Value, json};

use crate::kit::{assert_shows, has_mode};
use crate::support::{Bench, shown};

/// Runs `script` as a command whose `network` is `list`.
fn run(mode: &str, list: Value, script: &str) -> Value {
    let prelude = "import http.client, os, socket, urllib.request\n\
        def get(url):\n    try: return urllib.request.urlopen(url).read()\n    except OSError as error: return error\n";
    let bench = Bench::with(&[("net.py", &format!("{prelude}{script}"))]);
    let config = format!("sandbox.mode = '{mode}'\n[commands.net]\nargv = 'python3 net.py'\nnetwork = {list}");
    bench.shell_with(&config).call("run", json!({"command": "net"}))
}

/// Answers each request with its first line.
fn web_server(ip: &str) -> SocketAddr {
    let listener = TcpListener::bind((ip, 0)).unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            write!(&stream, "HTTP/1.0 200 OK\r\n\r\nsaw {}", head[0]).unwrap();
        }
    });
    address
}

#[test]
fn a_listed_host_is_reached_through_the_proxy_and_in_no_other_way() {
    if !has_mode("namespaces") {
        return;
    }
    let (listed, other) = (web_server("127.0.0.5"), web_server("127.0.0.5"));
    let script = format!(
        "print(get('http://{listed}/plain'), get('http://{other}/'))\n\
        tunnel = http.client.HTTPConnection(os.environ['HTTPS_PROXY'][7:])\ntunnel.set_tunnel('{listed}')\n\
        tunnel.request('GET', '/tunnel')\nprint(tunnel.getresponse().read())\n\
        print('direct', socket.socket().connect_ex(('127.0.0.5', {})) == 0, 'CARGO_NET_OFFLINE' in os.environ)",
        listed.port()
    );
    let event = run("namespaces", json!([listed]), &script);
    let line = format!("network = [\"{listed}\", \"{other}\"]");
    assert_shows(&shown(&event), &["saw GET /plain", "403", "saw GET /tunnel", "direct False False", &line]);
    let contact =
        |address: SocketAddr, allowed| json!({"host": "127.0.0.5", "port": address.port(), "allowed": allowed});
    assert_eq!(event["data"]["network"], json!([contact(listed, true), contact(other, false)]));
}

#[test]
fn an_empty_list_allows_nothing() {
    if !has_mode("namespaces") {
        return;
    }
    let event = run("namespaces", json!([]), &format!("print(get('http://{}/'))", web_server("127.0.0.5")));
    assert_shows(&shown(&event), &["403"]);
    assert_eq!(event["data"]["network"][0]["allowed"], false);
}

#[test]
fn a_local_port_gets_what_was_sent_just_before_the_command_ended() {
    if !has_mode("namespaces") {
        return;
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let script = format!("socket.create_connection(('localhost', {port})).sendall(b'last words')\nos._exit(0)");
    let event = run("namespaces", json!([format!("localhost:{port}")]), &script);
    assert_eq!(event["data"]["network"], json!([{"host": "localhost", "port": port, "allowed": true}]));
    assert_eq!(io::read_to_string(listener.accept().unwrap().0).unwrap(), "last words");
}

#[test]
fn a_commands_own_servers_are_not_sent_to_the_proxy() {
    if !has_mode("namespaces") {
        return;
    }
    let script = "import http.server as h, threading\nown = h.HTTPServer(('127.0.0.1', 0), h.SimpleHTTPRequestHandler)\n\
        threading.Thread(target=own.handle_request).start()\nprint(get(f'http://localhost:{own.server_port}/'))";
    let event = run("namespaces", json!([]), script);
    assert_shows(&shown(&event), &["net.py"]);
    assert_eq!(event["data"]["network"], json!([]));
}

#[test]
fn no_weaker_mode_runs_a_command_with_a_list() {
    for mode in ["landlock", "none"].into_iter().filter(|mode| has_mode(mode)) {
        assert_eq!(run(mode, json!([]), "")["code"], "sandbox_unavailable");
    }
}
