//! The seccomp filter, which refuses system calls that could lead out of the sandbox.

use std::collections::BTreeMap;

use seccompiler::{BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};
use seccompiler::{SeccompFilter, SeccompRule, sock_filter};

use super::landlock::NAMED_SOCKETS_ABI;
use crate::sandbox::job::EffectiveMode;
use crate::sandbox::setup_step::SetupStep;

/// A call is refused if any of its rules fits, or it has none.
type SyscallRules = BTreeMap<i64, Vec<SeccompRule>>;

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
    let calls = refused_calls(mode).and_then(|rules| compile(rules, libc::ENOSYS));
    let sockets = refused_sockets(mode, network, landlock_abi).and_then(|rules| compile(rules, libc::EAFNOSUPPORT));
    let both = calls.and_then(|calls| Ok(chain(calls, sockets?)));
    let program = refuse_x32(both.step("build the seccomp filter")?);
    seccompiler::apply_filter(&program).step("apply seccomp")
}

fn refused_calls(mode: EffectiveMode) -> Result<SyscallRules, BackendError> {
    let mut rules: SyscallRules = ALWAYS_REFUSED.iter().map(|&call| (call, Vec::new())).collect();
    // A user namespace would bring capabilities back.
    let new_user = libc::CLONE_NEWUSER as u64;
    for call in [libc::SYS_clone, libc::SYS_unshare] {
        rules.insert(call, vec![first_argument([(SeccompCmpOp::MaskedEq(new_user), new_user)])?]);
    }
    if mode == EffectiveMode::Landlock {
        rules.extend(SYSTEM_V.iter().map(|&call| (call, Vec::new())));
        // Lowering another process's limits can kill it.
        rules.insert(libc::SYS_prlimit64, vec![first_argument([(SeccompCmpOp::Ne, 0)])?]);
    }
    Ok(rules)
}

fn refused_sockets(mode: EffectiveMode, network: bool, landlock_abi: i32) -> Result<SyscallRules, BackendError> {
    let is_safe = mode == EffectiveMode::Namespaces || network;
    let mut families = vec![libc::AF_NETLINK];
    if is_safe {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    // A socket such as Docker's or the session bus would run any command outside. `socketpair` still works.
    if is_safe || landlock_abi >= NAMED_SOCKETS_ABI {
        families.push(libc::AF_UNIX);
    }
    let any_other = first_argument(families.into_iter().map(|family| (SeccompCmpOp::Ne, family as u64)))?;
    Ok([(libc::SYS_socket, vec![any_other])].into())
}

fn first_argument(tests: impl IntoIterator<Item = (SeccompCmpOp, u64)>) -> Result<SeccompRule, BackendError> {
    let condition = |(test, value)| SeccompCondition::new(0, SeccompCmpArgLen::Dword, test, value);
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

    use super::*;

    /// A filter binds only the thread that applies it.
    fn unix_sockets_open(landlock_abi: i32) -> bool {
        let filtered = std::thread::spawn(move || {
            restrict(EffectiveMode::Landlock, false, landlock_abi).unwrap();
            UnixStream::pair().unwrap();
            UnixDatagram::unbound().is_ok()
        });
        filtered.join().unwrap()
    }

    #[test]
    fn unix_sockets_are_refused_where_landlock_cannot_guard_them() {
        assert!(!unix_sockets_open(NAMED_SOCKETS_ABI - 1));
        assert!(unix_sockets_open(NAMED_SOCKETS_ABI));
    }
}
