//! What kernels compute, and how they fault.

mod barriers;
mod bytes;
mod calls;
mod collectives;
mod contract;
mod copies;
mod definitions;
mod exceptions;
mod halves;
mod matrices;
mod names;
mod numba;
mod objects;
mod pairs;
mod printing;
mod quotients;
mod recorded;
mod recovery;
mod sizes;
mod tiles;
mod values;
mod vectors;
mod views;
