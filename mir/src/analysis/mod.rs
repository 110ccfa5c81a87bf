//! Facts derived from a function. Each is a snapshot: compute it again after an edit.

mod cfg;
mod dominators;
mod virtual_registers;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use virtual_registers::{VirtualRegister, VirtualRegisters};
