//! Walking, listing and searching the workspace.
