//! Counts the command's processes and their memory, by sampling /proc.
//!
//! Resource limits would not do: `RLIMIT_AS` breaks node, Java and Go, and root is exempt from `RLIMIT_NPROC`.

use std::collections::HashMap;
use std::fs;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, wait};

use super::job::{Ending, ResourceLimits};

/// When to give up: without a sandbox, a setuid program may be beyond our signals.
const KILL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, PartialEq)]
struct ProcessUsage {
    pid: i32,
    parent: i32,
    resident_pages: u64,
}

/// Takes one sample, and says which limit it is over, if any.
pub fn exceeded_limit(limits: ResourceLimits) -> Option<Ending> {
    let processes = descendants();
    if processes.len() as u64 > limits.processes {
        return Some(Ending::OverProcesses);
    }
    let resident = |process: &ProcessUsage| process.resident_pages * rustix::param::page_size() as u64;
    if processes.iter().map(resident).sum::<u64>() <= limits.memory {
        return None;
    }
    // Forked workers share most of their pages. Counting those once is slower, so it is done only now.
    let share = |process: &ProcessUsage| proportional_memory(process.pid).unwrap_or_else(|| resident(process));
    let used = processes.iter().map(share).sum();
    (used > limits.memory).then_some(Ending::OverMemory(used))
}

/// We are a subreaper, so having no child means having no descendant.
pub fn kill_descendants() {
    let started = Instant::now();
    while started.elapsed() < KILL_TIMEOUT {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) => {
                for pid in descendants().iter().filter_map(|process| Pid::from_raw(process.pid)) {
                    let _ = kill_process(pid, Signal::KILL);
                }
                std::thread::sleep(Duration::from_millis(1));
            }
            Err(_) => return,
        }
    }
}

fn descendants() -> Vec<ProcessUsage> {
    let mut by_parent: HashMap<i32, Vec<ProcessUsage>> = HashMap::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(pid) = entry.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
        if let Some(process) = fs::read(format!("/proc/{pid}/stat")).ok().and_then(|stat| parse(pid, &stat)) {
            by_parent.entry(process.parent).or_default().push(process);
        }
    }
    let mut found = by_parent.remove(&getpid().as_raw_pid()).unwrap_or_default();
    let mut next = 0;
    while let Some(process) = found.get(next) {
        found.extend(by_parent.remove(&process.pid).unwrap_or_default());
        next += 1;
    }
    found
}

/// A process chooses its own name, which may hold brackets, spaces and bytes that are not UTF-8.
fn parse(pid: i32, stat: &[u8]) -> Option<ProcessUsage> {
    let after_name = str::from_utf8(&stat[memchr::memrchr(b')', stat)? + 1..]).ok()?;
    let mut fields = after_name.split_ascii_whitespace();
    Some(ProcessUsage { pid, parent: fields.nth(1)?.parse().ok()?, resident_pages: fields.nth(19)?.parse().ok()? })
}

/// The process's PSS in bytes: a page that several processes share is divided between them.
fn proportional_memory(pid: i32) -> Option<u64> {
    let rollup = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
    let kib = rollup.lines().find_map(|line| line.strip_prefix("Pss:"))?.split_ascii_whitespace().next()?;
    Some(kib.parse::<u64>().ok()? * 1024)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_forge_the_fields_after_it() {
        let stat = b"7 (\xff) R 1 1) S 42 7 7 0 -1 4194304 90 0 0 0 0 0 0 0 20 0 1 0 5000 8000000 321 1844 1";
        assert_eq!(parse(7, stat), Some(ProcessUsage { pid: 7, parent: 42, resident_pages: 321 }));
    }
}
