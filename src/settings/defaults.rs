//! What applies when neither an option nor the config file says otherwise. docs/config.md lists these for users.

use std::time::Duration;

pub const ACTIONS: u64 = 50;
pub const REPEATS: u64 = 3;
pub const TIMEOUT: Duration = Duration::from_secs(120);
pub const STATE_MB: u64 = 2048;
