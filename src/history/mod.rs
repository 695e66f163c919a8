//! What a session did and how to take it back: the journal, stored contents, and the one commit routine.

mod changes;
mod commit;
pub mod journal;
mod net;
pub mod observe;
mod pack;
pub mod preview;
pub mod record;
mod recover;
pub mod seen;
mod stage;
mod store;
mod swap;
mod transaction;

pub use self::changes::{ChangeLog, Standing};
pub use self::commit::Committer;
pub use self::net::{NetStep, net};
pub use self::pack::Pack;
pub use self::recover::recover;
pub use self::store::Store;
