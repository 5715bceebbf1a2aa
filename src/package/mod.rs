//! The manifest, and reading and packing an app.
