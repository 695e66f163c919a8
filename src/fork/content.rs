//! One file's bytes, mode and time, from the original to the copy.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use rustix::fs::{self, Mode, Stat, Timespec, Timestamps, UTIME_OMIT};
use rustix::io::Errno;

const BLOCK_BYTES: u64 = 512;

/// Makes `to` share the blocks of `from`. False if the file system cannot.
pub fn reflink(from: &File, to: &File) -> bool {
    #[cfg(target_os = "linux")]
    return fs::ioctl_ficlone(to, from).is_ok();
    #[cfg(not(target_os = "linux"))]
    return (from, to, false).2;
}

pub fn copy_bytes(mut from: &File, mut to: &File, stat: &Stat) -> io::Result<()> {
    let size = stat.st_size as u64;
    if stat.st_blocks as u64 * BLOCK_BYTES >= size {
        return io::copy(&mut from.take(size), &mut to).map(drop);
    }
    // Holes stay holes, or a sparse file could fill the disk.
    let mut end = 0;
    while end < size {
        let start = match fs::seek(from, fs::SeekFrom::Data(end)) {
            Err(Errno::NXIO) => break,
            start => start.unwrap_or(end),
        };
        end = fs::seek(from, fs::SeekFrom::Hole(start)).ok().filter(|&hole| hole > start).unwrap_or(size.max(start));
        from.seek(SeekFrom::Start(start))?;
        to.seek(SeekFrom::Start(start))?;
        io::copy(&mut from.take(end - start), &mut to)?;
    }
    to.set_len(size)
}

/// The copy may have another owner, so it gets no set-user or set-group bit.
pub fn copy_mode(to: &File, stat: &Stat) -> io::Result<()> {
    if_supported(fs::fchmod(to, Mode::from_raw_mode(stat.st_mode) - Mode::SUID - Mode::SGID))
}

/// Build tools go by this time.
pub fn copy_time(to: &File, stat: &Stat) -> io::Result<()> {
    let times = Timestamps {
        last_access: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        last_modification: Timespec { tv_sec: stat.st_mtime as _, tv_nsec: stat.st_mtime_nsec as _ },
    };
    if_supported(fs::futimens(to, &times))
}

fn if_supported(result: rustix::io::Result<()>) -> io::Result<()> {
    match result {
        Err(Errno::PERM | Errno::NOTSUP) => Ok(()),
        result => Ok(result?),
    }
}
