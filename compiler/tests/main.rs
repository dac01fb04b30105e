//! The compiler, through its public interface.

mod barriers;
mod calls;
mod damage;
mod gradients;
mod limits;
mod lines;
mod maps;
mod project;
mod proofs;
mod schedules;
mod snapshots;
mod values;
mod versions;
