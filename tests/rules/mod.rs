//! The contract, rule by rule, through the library and a real component.

pub mod abi;
mod data;
mod deliveries;
mod generated;
mod grants;
mod installs;
mod limits;
mod model;
mod monitors;
mod pages;
mod services;
pub mod stage;
pub mod steps;
mod tools;
mod turns;
mod upgrades;
mod wake;
