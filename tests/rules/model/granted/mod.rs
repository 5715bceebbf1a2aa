//! The interfaces that need a grant: their actions, their model, and the host application that serves them.

pub mod actions;
pub mod real;
pub mod world;
