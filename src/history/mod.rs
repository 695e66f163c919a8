//! What a session did and how to take it back: the journal, stored contents, and the one commit routine.

mod changes;
mod commit;
pub mod journal;
pub mod observe;
pub mod preview;
pub mod record;
mod recover;
pub mod seen;
mod stage;
mod store;
mod swap;
mod transaction;

pub use self::changes::{ChangeLog, NetStep};
pub use self::commit::Committer;
pub use self::recover::recover;
pub use self::store::Store;
