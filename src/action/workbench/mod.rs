//! `plan`, `memory` and `brief`, and what the workbench adds to other actions.

mod brief;
mod citations;
mod decisions;
mod fact_store;
mod instructions;
mod memory;
mod recall;
mod reminders;
mod scan;
mod task_list;
mod wording;

pub(super) use self::brief::Brief;
pub use self::decisions::check_decisions_stay;
pub(super) use self::decisions::decisions_among;
pub(super) use self::memory::Memory;
pub use self::reminders::add_reminders;
pub(super) use self::scan::ScanText;
pub(super) use self::task_list::TaskList;
