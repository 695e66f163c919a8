//! The system calls that have no safe wrapper. All of the crate's `unsafe` is here.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use rustix::process::Pid;

#[cfg(target_os = "linux")]
pub use self::linux::*;

/// wait-timeout crashes if SIGCHLD was inherited as ignored, and misses exits if it was blocked.
/// With SIGXFSZ ignored, a file size limit is an error that can be reported, not a death.
pub fn prepare_shell_signals() {
    set_ignored(libc::SIGCHLD, false);
    set_ignored(libc::SIGXFSZ, true);
    unblock_signals();
}

/// The helper ends when the shell does, and must first clean up; a signal meant for both must not cut that short.
pub fn prepare_helper_signals() {
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
        set_ignored(signal, true);
    }
}

/// Has the disk begin on a file's new data, so that several syncs overlap. Only a sync reports an error.
pub fn start_writeback(file: &impl AsRawFd) {
    // SAFETY: the call takes no pointer, and `file` keeps the descriptor open.
    #[cfg(target_os = "linux")]
    let _ = unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
    #[cfg(not(target_os = "linux"))]
    let _ = file;
}

/// Closes each run of neighbouring descriptors with one call.
pub fn close_together(mut descriptors: Vec<OwnedFd>) {
    descriptors.sort_unstable_by_key(AsRawFd::as_raw_fd);
    #[cfg(target_os = "linux")]
    while let Some(run) = descriptors.chunk_by(|one, next| one.as_raw_fd() + 1 == next.as_raw_fd()).next_back() {
        let (first, last) = (run[0].as_raw_fd(), run[run.len() - 1].as_raw_fd());
        // SAFETY: we own every descriptor in the range, and give them up below. A failed call closes none.
        if unsafe { libc::syscall(libc::SYS_close_range, first, last, 0) } != 0 {
            return;
        }
        descriptors.drain(descriptors.len() - run.len()..).for_each(std::mem::forget);
    }
}

/// glibc keeps what one thread has freed for that thread, so work on another would add to the peak.
pub fn release_free_memory() {
    // SAFETY: it takes no pointer, and locks each heap while it works on it.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Ignored signals stay ignored across `exec`.
pub fn restore_default_signals() {
    (1..32).for_each(|signal| set_ignored(signal, false));
    unblock_signals();
}

fn set_ignored(signal: i32, ignored: bool) {
    // SAFETY: neither disposition runs code of ours. A signal that cannot be changed is refused harmlessly.
    unsafe { libc::signal(signal, if ignored { libc::SIG_IGN } else { libc::SIG_DFL }) };
}

fn unblock_signals() {
    let mut none = std::mem::MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set before `sigprocmask` reads it.
    unsafe {
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), std::ptr::null_mut());
    }
}

/// Whatever started the shell may have left descriptors open, and each would be a way out. For the helper's first step.
pub fn close_inherited_descriptors() {
    // SAFETY: this early, nothing in the process owns a descriptor above 2.
    #[cfg(target_os = "linux")]
    if unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) } == 0 {
        return;
    }
    let listed = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
        // SAFETY: as above; the listing's own descriptor is closed by now, and closing it again only fails.
        unsafe { libc::close(descriptor) };
    }
}

/// `None` in the child. For the helper only, before it starts its watchdog.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the helper has one thread at this point, so the child inherits no held lock and may run any code.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

/// Ends a forked child without running the clean-up that belongs to its parent.
pub fn exit(status: i32) -> ! {
    // SAFETY: it takes no pointer and does not return.
    unsafe { libc::_exit(status) }
}

pub fn installed_memory() -> u64 {
    // SAFETY: it only reads a number.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    u64::try_from(pages).map_or(u64::MAX, |pages| pages.saturating_mul(rustix::param::page_size() as u64))
}

#[cfg(not(target_os = "linux"))]
pub fn landlock_abi() -> i32 {
    0
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io;
    use std::os::fd::{AsFd, AsRawFd};

    use rustix::mount::MountAttrFlags;
    use rustix::net::{AddressFamily, SocketType};
    use rustix::thread::UnshareFlags;

    /// 0 where there is no Landlock.
    pub fn landlock_abi() -> i32 {
        const ASK_VERSION: u32 = 1;
        // SAFETY: with this flag the kernel wants a null pointer, and reads nothing.
        let abi =
            unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_VERSION) };
        abi.max(0) as i32
    }

    pub fn unshare(namespaces: UnshareFlags) -> io::Result<()> {
        // SAFETY: the danger is in splitting the descriptor table between threads, and that flag is taken out.
        Ok(unsafe { rustix::thread::unshare_unsafe(namespaces - UnshareFlags::FILES) }?)
    }

    /// Adds `attributes` to a mount. Unlike a remount, this keeps the flags that the kernel has locked.
    pub fn restrict_mount(mount: impl AsFd, attributes: MountAttrFlags, with_those_below: bool) -> io::Result<()> {
        // `struct mount_attr`: set, clear, propagation, user namespace.
        let change: [u64; 4] = [attributes.bits().into(), 0, 0, 0];
        let flags = libc::AT_EMPTY_PATH | if with_those_below { libc::AT_RECURSIVE } else { 0 };
        let mount = mount.as_fd().as_raw_fd();
        // SAFETY: the path and the structure outlive the call, and the size is the structure's own.
        check(unsafe {
            libc::syscall(libc::SYS_mount_setattr, mount, c"".as_ptr(), flags, &change, size_of_val(&change))
        })
    }

    pub fn bring_up_loopback() -> io::Result<()> {
        let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
        // SAFETY: `ifreq` holds only numbers and raw pointers, for which zero is valid.
        let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_RUNNING) as _;
        // SAFETY: this request reads one `ifreq`, which outlives the call.
        check(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }.into())
    }

    fn check(result: libc::c_long) -> io::Result<()> {
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}
