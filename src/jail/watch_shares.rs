//! A number of watches that all of a user's shells divide between them, so that many shells take no more than one.

use std::os::fd::OwnedFd;

/// Each shell that watches holds one or more. So this also bounds their queues, of which a user has 128 by default.
const SHARES: usize = 32;

/// The shares that this shell holds. They are freed when it drops them or dies.
pub struct WatchShares {
    pool: String,
    share_size: usize,
    held: Vec<OwnedFd>,
    untried: std::ops::Range<usize>,
}

impl WatchShares {
    /// Holders that name the same `pool` get at most `watches` in all.
    pub fn new(pool: &str, watches: usize) -> Self {
        let pool = format!("action-shell/{}/{pool}", rustix::process::geteuid().as_raw());
        Self { pool, share_size: watches / SHARES, held: Vec::new(), untried: 0..SHARES }
    }

    /// Takes a free share, and returns how many more watches that allows: 0 if there is none.
    pub fn take_one(&mut self) -> usize {
        let Some(share) = self.untried.find_map(|number| hold(&format!("{}/{number}", self.pool))) else { return 0 };
        self.held.push(share);
        self.share_size
    }

    /// Lets `take_one` find the shares that others have freed since it last looked.
    pub fn look_again(&mut self) {
        self.untried = 0..SHARES;
    }
}

/// An abstract socket's name is a lock that needs no file. The socket never listens, so nothing can connect to it.
#[cfg(target_os = "linux")]
fn hold(name: &str) -> Option<OwnedFd> {
    use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, bind, socket_with};
    let socket = socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None).ok()?;
    bind(&socket, &SocketAddrUnix::new_abstract_name(name.as_bytes()).ok()?).ok()?;
    Some(socket)
}

#[cfg(not(target_os = "linux"))]
fn hold(_: &str) -> Option<OwnedFd> {
    None
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn holders_together_get_no_more_than_the_pool() {
        let pool = format!("test-{}", std::process::id());
        let [mut first, mut second] = [(); 2].map(|()| WatchShares::new(&pool, 10 * SHARES));
        let take_all = |shares: &mut WatchShares| (0..2 * SHARES).map(|_| shares.take_one()).sum::<usize>();
        assert_eq!(first.take_one(), 10);
        assert_eq!(take_all(&mut second), 10 * (SHARES - 1));
        assert_eq!(take_all(&mut first), 0);

        drop(second);
        // A process that another test is starting holds the sockets too, until its `exec`.
        while first.held.len() < SHARES {
            first.look_again();
            take_all(&mut first);
        }
        first.look_again();
        assert_eq!(first.take_one(), 0);
    }
}
