//! The seccomp filter, which refuses system calls that could lead out of the sandbox.

use std::collections::BTreeMap;

use seccompiler::{BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};
use seccompiler::{SeccompFilter, SeccompRule, sock_filter};

use super::landlock::{NAMED_SOCKETS_ABI, TRUNCATE_ABI};
use crate::sandbox::job::EffectiveMode;
use crate::sandbox::setup_step::SetupStep;

/// A call is refused if any of its rules fits, or it has none.
type SyscallRules = BTreeMap<i64, Vec<SeccompRule>>;

/// The other bits of a socket's type are flags.
const SOCKET_TYPE_MASK: u64 = 0xf;

const ALWAYS_REFUSED: [i64; 12] = [
    // io_uring opens sockets without a system call that this filter could see.
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    // Keyrings hold the user's secrets, and no namespace separates them.
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
    // Common ways into the kernel's bugs.
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    // The kernel's log, and files by number in place of a path.
    libc::SYS_syslog,
    libc::SYS_open_by_handle_at,
    // Its flags lie in memory, where a filter cannot look. C libraries fall back to `clone`.
    libc::SYS_clone3,
];

/// With no IPC namespace, these would reach the host's objects.
const SYSTEM_V: [i64; 12] = [
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_mq_unlink,
];

/// A refused call fails as it would on a kernel without the feature, since programs are ready for that.
pub fn restrict(mode: EffectiveMode, network: bool, landlock_abi: i32) -> Result<(), String> {
    let calls = refused_calls(mode, landlock_abi).and_then(|rules| compile(rules, libc::ENOSYS));
    let sockets = refused_sockets(mode, network, landlock_abi).and_then(|rules| compile(rules, libc::EAFNOSUPPORT));
    let both = calls.and_then(|calls| Ok(chain(calls, sockets?)));
    let program = refuse_x32(both.step("build the seccomp filter")?);
    seccompiler::apply_filter(&program).step("apply seccomp")
}

fn refused_calls(mode: EffectiveMode, landlock_abi: i32) -> Result<SyscallRules, BackendError> {
    let mut rules: SyscallRules = ALWAYS_REFUSED.iter().map(|&call| (call, Vec::new())).collect();
    // A user namespace would bring capabilities back.
    let new_user = libc::CLONE_NEWUSER as u64;
    for call in [libc::SYS_clone, libc::SYS_unshare] {
        rules.insert(call, vec![argument(0, [(SeccompCmpOp::MaskedEq(new_user), new_user)])?]);
    }
    if mode == EffectiveMode::Landlock {
        rules.extend(SYSTEM_V.iter().map(|&call| (call, Vec::new())));
        // Lowering another process's limits can kill it.
        rules.insert(libc::SYS_prlimit64, vec![argument(0, [(SeccompCmpOp::Ne, 0)])?]);
        if landlock_abi < TRUNCATE_ABI {
            rules.extend(unguarded_truncation()?);
        }
    }
    Ok(rules)
}

/// The ways to empty a file without opening it for writing, which is all that an old Landlock checks.
fn unguarded_truncation() -> Result<SyscallRules, BackendError> {
    let without_writing = |flags_at: u8| {
        let mask = SeccompCmpOp::MaskedEq((libc::O_TRUNC | libc::O_RDWR | libc::O_WRONLY) as u64);
        // Both bits together ask for neither reading nor writing.
        let modes = [libc::O_RDONLY, libc::O_RDWR | libc::O_WRONLY].into_iter();
        modes.map(|mode| argument(flags_at, [(mask.clone(), (libc::O_TRUNC | mode) as u64)])).collect::<Result<_, _>>()
    };
    Ok(SyscallRules::from([
        (libc::SYS_truncate, Vec::new()),
        // Its flags lie in memory. Programs fall back to `openat`.
        (libc::SYS_openat2, Vec::new()),
        (libc::SYS_openat, without_writing(2)?),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_open, without_writing(1)?),
    ]))
}

fn refused_sockets(mode: EffectiveMode, network: bool, landlock_abi: i32) -> Result<SyscallRules, BackendError> {
    let has_mounts = mode == EffectiveMode::Namespaces;
    let mut families = vec![libc::AF_NETLINK];
    if has_mounts || network {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    let mut pairs = vec![argument(0, [(SeccompCmpOp::Ne, libc::AF_UNIX as u64)])?];
    // A socket such as Docker's or the session bus would run any command outside.
    if has_mounts || landlock_abi >= NAMED_SOCKETS_ABI {
        families.push(libc::AF_UNIX);
    } else {
        // A pair of streams is joined for good, but a datagram can name any address. A raw pair is one of datagrams.
        for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
            pairs.push(argument(1, [(SeccompCmpOp::MaskedEq(SOCKET_TYPE_MASK), kind as u64)])?);
        }
    }
    let any_other = argument(0, families.into_iter().map(|family| (SeccompCmpOp::Ne, family as u64)))?;
    Ok([(libc::SYS_socket, vec![any_other]), (libc::SYS_socketpair, pairs)].into())
}

/// Fits a call whose argument at `index` passes all of the tests.
fn argument(index: u8, tests: impl IntoIterator<Item = (SeccompCmpOp, u64)>) -> Result<SeccompRule, BackendError> {
    let condition = |(test, value)| SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value);
    SeccompRule::new(tests.into_iter().map(condition).collect::<Result<_, _>>()?)
}

fn compile(rules: SyscallRules, error: i32) -> Result<BpfProgram, BackendError> {
    let refuse = SeccompAction::Errno(error as u32);
    SeccompFilter::new(rules, SeccompAction::Allow, refuse, std::env::consts::ARCH.try_into()?)?.try_into()
}

/// Hands what `first` would allow to `second`. A seccompiler filter has one error, and each filter is slow to load.
fn chain(mut first: BpfProgram, second: BpfProgram) -> BpfProgram {
    let allow = instruction(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ALLOW);
    for (remaining, step) in first.iter_mut().rev().enumerate().filter(|(_, step)| **step == allow) {
        *step = instruction(libc::BPF_JMP | libc::BPF_JA, 0, remaining as u32);
    }
    [first, second].concat()
}

fn instruction(code: u32, skip_if_false: u8, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: skip_if_false, k }
}

/// x86-64 has a second number for each call, with one high bit set, and seccompiler does not look for those.
fn refuse_x32(program: BpfProgram) -> BpfProgram {
    const X32_BIT: u32 = 0x4000_0000;
    let guard = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, X32_BIT),
        instruction(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ];
    guard.into_iter().chain(program).collect()
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::{UnixDatagram, UnixStream};

    use rustix::fs::{Mode, OFlags};
    use rustix::net::{AddressFamily, SocketFlags, SocketType, socketpair};

    use super::*;

    /// A filter binds only the thread that applies it.
    fn filtered<T: Send>(network: bool, landlock_abi: i32, attempt: impl FnOnce() -> T + Send) -> T {
        let confined = || {
            restrict(EffectiveMode::Landlock, network, landlock_abi).unwrap();
            attempt()
        };
        std::thread::scope(|scope| scope.spawn(confined).join().unwrap())
    }

    #[test]
    fn unix_sockets_are_refused_where_landlock_cannot_guard_them() {
        let open = || {
            UnixStream::pair().unwrap();
            let pair = |kind| socketpair(AddressFamily::UNIX, kind, SocketFlags::CLOEXEC, None).is_ok();
            assert!(pair(SocketType::SEQPACKET));
            [UnixDatagram::unbound().is_ok(), pair(SocketType::DGRAM), pair(SocketType::RAW)]
        };
        for network in [false, true] {
            assert_eq!(filtered(network, NAMED_SOCKETS_ABI - 1, open), [false; 3]);
            assert_eq!(filtered(network, NAMED_SOCKETS_ABI, open), [true; 3]);
        }
    }

    #[test]
    fn only_a_writer_can_truncate_where_landlock_cannot_guard_that() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let modes = [OFlags::RDONLY, OFlags::RDWR | OFlags::WRONLY, OFlags::WRONLY, OFlags::RDWR];
        let truncates = || modes.map(|mode| rustix::fs::open(file.path(), mode | OFlags::TRUNC, Mode::empty()).is_ok());
        assert_eq!(filtered(false, TRUNCATE_ABI - 1, truncates), [false, false, true, true]);
        assert_eq!(filtered(false, TRUNCATE_ABI, truncates), [true; 4]);
    }
}
