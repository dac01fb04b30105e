//! What kernels compute, and how they fault.

mod barriers;
mod bytes;
mod calls;
mod collectives;
mod contract;
mod definitions;
mod exceptions;
mod halves;
mod matrices;
mod names;
mod pairs;
mod printing;
mod quotients;
mod recorded;
mod recovery;
mod sizes;
mod tiles;
mod values;
mod views;
