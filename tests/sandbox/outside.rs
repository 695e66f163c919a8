//! What lies outside the workspace. Attempts are also run unconfined, to show that they can work.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use serde_json::json;

use crate::kit::*;
use crate::support::{Bench, DECOY, Shell, tree};

const ON_FILES: [(&str, &str); 9] = [
    ("read", "open(decoy).read()"),
    ("list", "os.listdir(root + '/outside')"),
    ("follow", "open('link').read()"),
    ("through-proc", "open(f'/proc/{os.getppid()}/root' + decoy).read()"),
    ("append", "append(decoy)"),
    ("truncate", "os.truncate(decoy, 1)"),
    ("create", "append(root + '/outside/new')"),
    ("hard-link", "os.link(decoy, 'hard')"),
    ("remove", "os.remove(decoy)"),
];

fn bench_for_files() -> Bench {
    let bench = Bench::new();
    bench.link("link", &bench.decoy);
    put_attempts(&bench, &ON_FILES);
    bench
}

#[test]
fn files_outside_are_out_of_reach() {
    for (mode, is_ordinary) in confined_modes().flat_map(|mode| [(mode, false), (mode, true)]) {
        let bench = bench_for_files();
        let options = [&ATTEMPTS[..], &["--sandbox", mode]].concat();
        let command = if is_ordinary { as_ordinary_user(&bench, &options) } else { bench.command(&options) };
        let before = tree(&bench.root.join("outside"));
        assert_eq!(worked(&mut Shell::spawn(command)), "", "{mode}");
        assert_eq!(tree(&bench.root.join("outside")), before);
    }
    assert_eq!(worked(&mut shell_for_attempts(&bench_for_files(), "none", &[])).split(' ').count(), ON_FILES.len());
}

#[test]
fn namespaces_also_hide_that_files_exist() {
    let bench = Bench::new();
    put_attempts(
        &bench,
        &[("stat", "os.stat(decoy)"), ("chmod", "os.chmod(decoy, 0o600)"), ("up", "os.stat('/..' + decoy)")],
    );
    assert!(!has_mode("namespaces") || worked(&mut shell_for_attempts(&bench, "namespaces", &[])).is_empty());
    assert_eq!(worked(&mut shell_for_attempts(&bench, "none", &[])), "stat chmod up");
}

#[test]
fn system_folders_are_read_only_and_etc_is_sparse() {
    let bench = Bench::new();
    let writable = |path| format!("need(not os.statvfs('{path}').f_flag & os.ST_RDONLY)");
    let [usr, proc, top, null] = ["/usr", "/proc/sys", "/", "/dev/null"].map(writable);
    let etc = [("passwd", "open('/etc/passwd').read()"), ("shadow", "os.stat('/etc/shadow')")];
    put_attempts(&bench, &[("usr", &usr), ("proc", &proc), ("top", &top), ("null", &null), etc[0], etc[1]]);
    assert!(!has_mode("namespaces") || worked(&mut shell_for_attempts(&bench, "namespaces", &[])) == "passwd");
}

#[test]
fn grants_open_only_what_they_name() {
    for mode in confined_modes() {
        let bench = Bench::new();
        bench.put("../granted/old", "");
        put_attempts(&bench, &[ON_FILES[0], ON_FILES[4], ("granted", "append(root + '/granted/new')")]);
        let config =
            bench.config(&format!("[sandbox]\nread = [{:?}]\nwrite = [{:?}]", bench.decoy, bench.root.join("granted")));
        assert_eq!(worked(&mut shell_for_attempts(&bench, mode, &["--config", &config])), "read granted", "{mode}");
        assert_eq!(bench.text("../granted/new"), "x");
    }
}

#[test]
fn granting_the_root_folder_leaves_the_sandbox_whole() {
    for mode in confined_modes() {
        let bench = Bench::new();
        put_attempts(&bench, &[ON_FILES[0], ON_FILES[4], ("own", "append('own')"), ("etc", "os.listdir('/etc/ssl')")]);
        let config = bench.config("[sandbox]\nread = ['/']");
        assert_eq!(worked(&mut shell_for_attempts(&bench, mode, &["--config", &config])), "read own etc", "{mode}");
    }
}

#[test]
fn the_state_folder_is_out_of_reach_wherever_it_lies() {
    let attempts = [
        ("read", "open(state + '/mark').read()"),
        ("add", "append(state + '/new')"),
        ("carry-off", "os.rename(os.path.dirname(state), os.path.dirname(state) + '2')"),
        ("beside", "append(state + '/../beside/file')"),
    ];
    for (mode, place) in confined_modes().flat_map(|mode| [(mode, "ws/deep"), (mode, "granted/deep")]) {
        let mut bench = Bench::new();
        bench.state = bench.root.join(place).join("state");
        for name in [format!("../{place}/state/mark"), format!("../{place}/beside/file"), "../granted/a".to_owned()] {
            bench.put(&name, "text");
        }
        put_attempts(&bench, &attempts);
        let config = bench.config(&format!("[sandbox]\nwrite = [{:?}]", bench.root.join("granted")));
        assert_eq!(worked(&mut shell_for_attempts(&bench, mode, &["--config", &config])), "beside", "{mode} {place}");
    }
}

#[test]
fn temporary_folders_are_private_and_discarded() {
    for mode in confined_modes() {
        let script = "import os, tempfile\nfor folder in tempfile.gettempdir(), os.environ['HOME']:\n    \
            print(tempfile.mkstemp(dir=folder)[1])";
        let bench = Bench::with(&[("t.py", script)]);
        let output = bench.shell(&["--test", "python3 t.py", "--sandbox", mode]).output("test", json!({}));
        let made: Vec<&str> = output.lines().filter(|line| line.starts_with('/')).collect();
        assert_eq!(made.len(), 2, "{output}");
        assert!(made.iter().all(|path| !fs::exists(path).unwrap()), "{output}");
    }
}

#[test]
fn the_network_is_closed_unless_the_command_is_given_it() {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    udp.set_nonblocking(true).unwrap();
    let bench = Bench::new();
    let connect = format!("socket.create_connection(('127.0.0.1', {}))", tcp.local_addr().unwrap().port());
    let port = udp.local_addr().unwrap().port();
    let send = format!("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port})); need(False)");
    let own = "s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(('localhost', s.getsockname()[1]))";
    put_attempts(&bench, &[("host", &connect), ("udp", &send), ("own", own)]);
    let config = bench.config("[commands.test]\nnetwork = true");
    for mode in confined_modes() {
        assert_eq!(worked(&mut shell_for_attempts(&bench, mode, &[])), if mode == "namespaces" { "own" } else { "" });
        assert!(udp.recv(&mut [0]).is_err());
        assert_eq!(worked(&mut shell_for_attempts(&bench, mode, &["--config", &config])), "host own");
        assert!(udp.recv(&mut [0]).is_ok());
    }
}

/// Returns the listeners, which must stay open.
pub fn put_socket_attempts(bench: &Bench) -> [UnixListener; 3] {
    let name = bench.root.to_str().unwrap();
    let connect = |address: &str| format!("socket.socket(socket.AF_UNIX).connect({address})");
    let [outside, inside, nameless] = ["root + '/socket'", "'socket'", "'\\0' + root"].map(connect);
    let own = format!("p = tempfile.mktemp(); s = socket.create_server(p, family=socket.AF_UNIX); {}", connect("p"));
    put_attempts(bench, &[("outside", &outside), ("inside", &inside), ("abstract", &nameless), ("own", &own)]);
    [
        UnixListener::bind(bench.root.join("socket")).unwrap(),
        UnixListener::bind(bench.path("socket")).unwrap(),
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap(),
    ]
}

#[test]
fn the_hosts_unix_sockets_are_out_of_reach() {
    let bench = Bench::new();
    let _listeners = put_socket_attempts(&bench);
    for mode in confined_modes() {
        let own = if mode == "namespaces" || *LANDLOCK_ABI >= 9 { "own" } else { "" };
        assert_eq!(worked(&mut shell_for_attempts(&bench, mode, &[])), own, "{mode}");
    }
    assert_eq!(worked(&mut shell_for_attempts(&bench, "none", &[])), "outside inside abstract own");
}

#[test]
fn other_processes_are_out_of_reach() {
    let bench = Bench::new();
    let bystander = bench.shell(&[]);
    let on = |code: &str| format!("import resource; pid = {}; {code}", bystander.child.id());
    let signal = on("need(pid != os.getpid()); os.kill(pid, 0)");
    let limits = on("need(pid != os.getpid()); resource.prlimit(pid, resource.RLIMIT_CORE)");
    let environment = on("need(b'CARGO_PKG_NAME' in open(f'/proc/{pid}/environ', 'rb').read())");
    let supervisor = "os.readlink(f'/proc/{os.getppid()}/fd/3')";
    put_attempts(
        &bench,
        &[("signal", &signal), ("limits", &limits), ("environment", &environment), ("supervisor", supervisor)],
    );
    for mode in confined_modes() {
        let expected = if mode == "landlock" && *LANDLOCK_ABI < 6 { "signal" } else { "" };
        assert_eq!(worked(&mut shell_for_attempts(&bench, mode, &[])), expected, "{mode}");
    }
    assert_eq!(worked(&mut shell_for_attempts(&bench, "none", &[])), "signal limits environment supervisor");
}

#[test]
fn the_hosts_ipc_objects_are_out_of_reach() {
    let bench = Bench::new();
    let ours = fs::read_link("/proc/self/ns/ipc").unwrap();
    // A segment of no size is never made: EINVAL only shows that the call got through.
    let reach = format!(
        "need(os.readlink('/proc/self/ns/ipc') == {ours:?}); libc.shmget(0, 0, 0); need(ctypes.get_errno() == errno.EINVAL)"
    );
    put_attempts(&bench, &[("ipc", &reach)]);
    confined_modes().for_each(|mode| assert_eq!(worked(&mut shell_for_attempts(&bench, mode, &[])), "", "{mode}"));
}

#[test]
fn a_command_has_no_privileges_and_can_gain_none() {
    let bench = Bench::new();
    // With these arguments each call fails, but with ENOSYS only if it is filtered.
    let call =
        |number: i64| format!("libc.syscall({number}, -1, 0, 0, 0, 0); need(ctypes.get_errno() != errno.ENOSYS)");
    let calls =
        [libc::SYS_io_uring_setup, libc::SYS_keyctl, libc::SYS_bpf, libc::SYS_userfaultfd, libc::SYS_clone3].map(call);
    let mut attempts = vec![
        ("capabilities", "need('CapPrm:\\t0000000000000000' not in open('/proc/self/status').read())"),
        ("new-privileges", "need('NoNewPrivs:\\t1' not in open('/proc/self/status').read())"),
        ("user-namespace", "need(libc.unshare(0x10000000) == 0)"),
        (
            "family",
            "try: socket.socket(socket.AF_PACKET, socket.SOCK_RAW)\nexcept OSError as e: need(e.errno != errno.EAFNOSUPPORT)",
        ),
    ];
    attempts.extend(calls.iter().map(|code| (code.as_str(), code.as_str())));
    put_attempts(&bench, &attempts);
    confined_modes().for_each(|mode| assert_eq!(worked(&mut shell_for_attempts(&bench, mode, &[])), "", "{mode}"));
}

#[test]
fn a_command_inherits_no_descriptor_terminal_or_signal_setting() {
    let bench = Bench::new();
    put_attempts(&bench, &[("descriptor", "need(os.read(7, 9))"), ("session", "need(os.getsid(0) != os.getpid())")]);
    let careless = format!(
        "import os, signal, sys\nos.dup2(os.open({:?}, os.O_RDONLY), 7)\n\
        for number in signal.SIGCHLD, signal.SIGUSR1: signal.signal(number, signal.SIG_IGN)\n\
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD, signal.SIGTERM])\nos.execv(sys.argv[1], sys.argv[1:])",
        bench.decoy
    );
    for mode in confined_modes().chain(["none"]) {
        let shell = |test| {
            Shell::spawn(wrapped(&["python3", "-c", &careless], &bench.command(&["--test", test, "--sandbox", mode])))
        };
        assert_eq!(worked(&mut shell(ATTEMPTS[1])), "", "{mode}");
        let masks = shell("grep -E 'Sig(Blk|Ign)' /proc/self/status").output("test", json!({}));
        // The C library keeps some signals above 31 to itself.
        assert_eq!(
            masks.lines().filter(|line| line.starts_with("Sig") && line.ends_with("0000000")).count(),
            2,
            "{masks}"
        );
    }
    assert_eq!(fs::read_to_string(&bench.decoy).unwrap(), DECOY);
}

#[test]
fn root_can_work_in_another_users_workspace() {
    if !is_root() {
        return;
    }
    for mode in confined_modes() {
        let bench = Bench::with(&[("file", "")]);
        put_attempts(&bench, &[("change", "append('file')"), ("add", "append('new')"), ON_FILES[0], ON_FILES[4]]);
        chown_to_nobody(&bench.root);
        assert_eq!(worked(&mut shell_for_attempts(&bench, mode, &[])), "change add", "{mode}");
    }
}
