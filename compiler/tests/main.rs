//! The compiler, through its public interface.

mod barriers;
mod damage;
mod limits;
mod project;
mod snapshots;
