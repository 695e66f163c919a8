//! The kernel's events for changes in watched folders. Only Linux's inotify is supported.

#[cfg(not(target_os = "linux"))]
pub use self::NullWatcher as Watcher;
#[cfg(target_os = "linux")]
pub use self::inotify::InotifyWatcher as Watcher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WatchId(i32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub enum WatchEvent<'a> {
    Entry(WatchId, &'a str, EntryChange),
    /// The folder itself changed or is gone, or an entry whose name is not UTF-8 did.
    Folder(WatchId),
    /// Anything may have changed: the queue overflowed, or something was mounted or unmounted.
    Lost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub enum EntryChange {
    /// The writer still has the file open, and may have mapped it.
    Writing,
    /// The writer is done, or the name was made, moved or removed.
    Done,
    Attributes,
}

#[cfg(target_os = "linux")]
mod inotify {
    use std::fs::File;
    use std::mem::MaybeUninit;
    use std::os::fd::{AsRawFd, OwnedFd};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::{EntryChange, WatchEvent, WatchId};
    use crate::jail::folder::Folder;

    /// ext2 to ext4, XFS, Btrfs, tmpfs, ramfs, F2FS, ZFS, overlayfs, bcachefs, SquashFS and EROFS. A network or FUSE
    /// file system can change without this kernel hearing of it, and can answer `stat` from a cache.
    const RELIABLE: [u32; 11] = [
        0xEF53, 0x58465342, 0x9123683E, 0x01021994, 0x858458F6, 0xF2F52010, 0x2FC12FC1, 0x794C7630, 0xCA451A4E,
        0x73717368, 0xE0F5E1E2,
    ];
    const EVENTS: WatchFlags = WatchFlags::CREATE
        .union(WatchFlags::DELETE)
        .union(WatchFlags::MOVE)
        .union(WatchFlags::MODIFY)
        .union(WatchFlags::CLOSE_WRITE)
        .union(WatchFlags::ATTRIB)
        .union(WatchFlags::ONLYDIR);
    /// Leaves out writes, so that a build does not fill the queue. A folder reports its own move, since where letter
    /// case is ignored, the event of the folder above may spell its name another way.
    const NAME_EVENTS: WatchFlags =
        EVENTS.difference(WatchFlags::MODIFY.union(WatchFlags::CLOSE_WRITE)).union(WatchFlags::MOVE_SELF);
    /// A writer that outpaces this many reads is not waited for.
    const EVENTS_PER_DRAIN: usize = 1 << 17;

    pub struct InotifyWatcher {
        /// The queue, and the mount table, which signals when it changes. `None` if either could not be had.
        handles: Option<(OwnedFd, File)>,
    }

    impl InotifyWatcher {
        pub fn open() -> Self {
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
            Self { handles: queue.zip(File::open("/proc/self/mountinfo").ok()) }
        }

        /// Half of the user's allowance, so that an editor still gets its share.
        pub fn fair_share() -> usize {
            // The second is the user namespace's own, which a container may set lower.
            let limits = ["/proc/sys/fs/inotify/max_user_watches", "/proc/sys/user/max_inotify_watches"];
            let read = |limit| std::fs::read_to_string(limit).ok()?.trim().parse::<usize>().ok();
            limits.into_iter().filter_map(read).min().unwrap_or(8192) / 2
        }

        /// Whether events and timestamps tell of every change to `folder`.
        pub fn can_rely_on(folder: &Folder) -> bool {
            rustix::fs::fstatfs(&folder.dir).is_ok_and(|system| RELIABLE.contains(&(system.f_type as u32)))
        }

        /// Gives the same id for as long as it is the same folder. `None` if the kernel refuses.
        pub fn watch(&self, folder: &Folder) -> Option<WatchId> {
            self.watch_for(folder, EVENTS)
        }

        /// As `watch`, but only for names that come or go, and for attributes.
        pub fn watch_names(&self, folder: &Folder) -> Option<WatchId> {
            self.watch_for(folder, NAME_EVENTS)
        }

        fn watch_for(&self, folder: &Folder, events: WatchFlags) -> Option<WatchId> {
            // The call takes only a name. This one leads to the handle's folder, whatever has moved since.
            let name = format!("/proc/self/fd/{}", folder.dir.as_raw_fd());
            inotify::add_watch(&self.handles.as_ref()?.0, name, events).ok().map(WatchId)
        }

        pub fn unwatch(&self, watch: WatchId) {
            if let Some((queue, _)) = &self.handles {
                // It fails if the folder is gone, and the watch with it.
                inotify::remove_watch(queue, watch.0).ok();
            }
        }

        /// Reports every change that ended before this call.
        pub fn drain(&self, mut take: impl FnMut(WatchEvent)) {
            let Some((queue, mounts)) = &self.handles else { return };
            if poll(&mut [PollFd::new(mounts, PollFlags::PRI)], Some(&Timespec::default())) != Ok(0) {
                take(WatchEvent::Lost);
            }
            let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
            let mut events = inotify::Reader::new(queue, &mut buffer);
            for _ in 0..EVENTS_PER_DRAIN {
                match events.next() {
                    Ok(event) => take(watch_event(&event)),
                    Err(Errno::AGAIN) => return,
                    Err(Errno::INTR) => {}
                    Err(_) => break,
                }
            }
            take(WatchEvent::Lost);
        }
    }

    fn watch_event<'a>(event: &'a inotify::Event) -> WatchEvent<'a> {
        let (watch, what) = (WatchId(event.wd()), event.events());
        match event.file_name().map(|name| name.to_str()) {
            _ if what.contains(ReadFlags::QUEUE_OVERFLOW) => WatchEvent::Lost,
            Some(Ok(name)) if what.contains(ReadFlags::MODIFY) => WatchEvent::Entry(watch, name, EntryChange::Writing),
            Some(Ok(name)) if what.contains(ReadFlags::ATTRIB) => {
                WatchEvent::Entry(watch, name, EntryChange::Attributes)
            }
            Some(Ok(name)) => WatchEvent::Entry(watch, name, EntryChange::Done),
            _ => WatchEvent::Folder(watch),
        }
    }
}

/// Relies on no folder, so every search reads the tree.
#[cfg(not(target_os = "linux"))]
pub struct NullWatcher;

#[cfg(not(target_os = "linux"))]
impl NullWatcher {
    pub fn open() -> Self {
        Self
    }

    pub fn fair_share() -> usize {
        0
    }

    pub fn can_rely_on(_: &super::folder::Folder) -> bool {
        false
    }

    pub fn watch(&self, _: &super::folder::Folder) -> Option<WatchId> {
        None
    }

    pub fn watch_names(&self, _: &super::folder::Folder) -> Option<WatchId> {
        None
    }

    pub fn unwatch(&self, _: WatchId) {}

    pub fn drain(&self, _: impl FnMut(WatchEvent)) {}
}
