//! The model. All of it is plain data that can be edited in place, and nothing is checked.

mod attribute;
mod instruction;
mod module;
mod types;

pub use attribute::{Attribute, Attributes};
pub use instruction::{
    Access, BinaryOp, Call, CastOp, Flags, FloatOp, FloatPredicate, Instruction, IntPredicate, Op,
    Operand, Value,
};
pub use module::{Block, Function, Item, Module, Parameter, Text, Variable};
pub use types::Type;

/// A name without its sigil, in quotes if it needs them. A value with no name has its number.
pub type Name = std::sync::Arc<str>;
