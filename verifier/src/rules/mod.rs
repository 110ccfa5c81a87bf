//! The rules of LLVM's machine verifier that hold on every target. Each family is one file and
//! one row here.

mod branches;
mod call_frames;
mod cfg;
mod classes;
mod convergence;
pub(crate) mod copies;
mod debug;
mod generic;
mod inline_asm;
mod operands;
mod phis;
pub(crate) mod physical_liveness;
mod stack_protector;
mod statepoints;
mod virtual_liveness;

use crate::code::Code;
use crate::error::Report;

pub(crate) type Family = fn(&Code, &mut Report);

pub(crate) const FAMILIES: &[Family] = &[
    cfg::check,
    branches::check,
    operands::check,
    classes::check,
    copies::check,
    phis::check,
    physical_liveness::check,
    virtual_liveness::check,
    generic::check,
    call_frames::check,
    stack_protector::check,
    debug::check,
    inline_asm::check,
    statepoints::check,
    convergence::check,
];
