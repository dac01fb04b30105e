//! The standard library: the accuracy of `math` and `cmath`, the longer operators, random numbers.

mod accuracy;
mod cases;
mod exact;
mod random;
