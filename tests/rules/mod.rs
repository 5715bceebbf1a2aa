//! The contract, rule by rule, through the library and a real component.

pub mod abi;
mod approvals;
mod data;
mod deliveries;
mod drafts;
mod duties;
pub mod generated;
mod grants;
mod installs;
mod lifecycle;
mod limits;
mod model;
mod monitors;
mod pages;
mod privates;
mod runs;
mod services;
mod serving;
mod sign_in;
pub mod stage;
pub mod steps;
mod tools;
mod transcripts;
mod turns;
mod upgrades;
mod wake;
mod windows;
