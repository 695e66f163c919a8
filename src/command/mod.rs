//! Running the operator's commands.
