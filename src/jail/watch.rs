//! Notices of change from the kernel.
