//! The control API, and the addresses of tabs.
