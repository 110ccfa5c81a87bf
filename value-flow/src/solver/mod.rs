//! Checks each pair of steps, node by node.

mod equations;
mod loads;
mod operands;
mod ordering;
mod replacements;
mod returns;

use foldhash::{HashMap, HashSet};
use mirfuzz_mir::target::{Id, PhysReg, Traits};
use mirfuzz_mir::{Operand, RegisterOperand};

use crate::Changes;
use crate::fault::{Checked, Fault};
use crate::frame::Frame;
use crate::pairing::{self, Pairing};
use crate::product::{Mismatch, Product};
use crate::side::{Role, Value, When};
use crate::trace::Trace;
use equations::Goal;
pub(crate) use returns::kept_registers;

/// How many equations a function may take for each of its steps, and besides.
const EQUATIONS_PER_STEP: usize = 400;
const EQUATIONS: usize = 2_000_000;

/// `old` is a step before the passes, and `new` is one after them.
pub(crate) struct Solver<'a> {
    product: &'a Product,
    before: Trace<'a>,
    after: Trace<'a>,
    pairing: Pairing,
    kept: &'a [Id<PhysReg>],
    frame: Option<&'a Frame<'a>>,
    /// What is proved, or is being proved.
    assumed: HashSet<Goal>,
    /// What has been assumed since the outermost attempt began.
    trail: Vec<Goal>,
    /// Pairs of steps that do not compute the same.
    refuted: HashMap<(usize, usize), Difference>,
    depth: usize,
    budget: usize,
    /// Something that could not be followed. It is taken to hold, so that a fault elsewhere still shows.
    pub(crate) doubt: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
struct Difference {
    expected: Value,
    found: Value,
}

/// An operand of the new step that reads another value.
struct Miss<'a> {
    operand: &'a Operand,
    difference: Difference,
}

type Proof = Result<(), Difference>;

impl<'a> Solver<'a> {
    pub(crate) fn new(
        product: &'a Product,
        [before, after]: [Trace<'a>; 2],
        kept: &'a [Id<PhysReg>],
        frame: Option<&'a Frame<'a>>,
    ) -> Self {
        Solver {
            pairing: Pairing::new(product, &before, &after),
            budget: EQUATIONS + EQUATIONS_PER_STEP * before.steps.len(),
            product,
            before,
            after,
            kept,
            frame,
            assumed: HashSet::default(),
            trail: Vec::new(),
            refuted: HashMap::default(),
            depth: 0,
            doubt: None,
        }
    }

    /// Gives the first fault.
    pub(crate) fn check(&mut self) -> Checked {
        for (index, node) in self.product.nodes.iter().enumerate() {
            self.pairing
                .check(index, &mut self.before, &self.after, &mut self.doubt)?;
            for old in self.before.steps_of(index) {
                let is_branch =
                    node.route(When::Before).branch == Some(self.before.steps[old].position);
                self.check_step(old, is_branch)?;
                self.check_ordering(old)?;
            }
            match &node.mismatch {
                Some(Mismatch::Wrong(fault)) => return Err(fault.clone()),
                Some(Mismatch::Unknown(reason)) => self.doubt = Some(reason),
                None => {}
            }
        }
        Ok(())
    }

    fn changes(&self) -> Changes {
        self.before.side.changes()
    }

    fn check_step(&mut self, old: usize, is_branch: bool) -> Checked {
        let partner = self.pairing.partner(old);
        if self.pairing.replacements(old).is_some() && !is_branch {
            self.check_replacement(old)?;
        } else if let Some(new) = partner {
            let is_same = pairing::are_same(&self.before, old, &self.after, new);
            let (one, other) = (self.before.instruction(old), self.after.instruction(new));
            let may_change = self.changes() == Changes::Allocation
                || self.changes() == Changes::Order && one.is(Traits::COMMUTABLE)
                || one.source.opcode != other.source.opcode
                || one.label != other.label && self.may_be_folded(old, new);
            let operands = match () {
                _ if is_same || is_branch && self.changes().follows_reserved() => {
                    self.same_operands(old, new, true)
                }
                _ if may_change || is_branch => self.rewritten_operands(old, new),
                _ => return Err(self.changed(old, new)),
            };
            operands.map_err(|miss| self.fault(new, &miss))?;
            if one.role == Role::Load {
                self.check_load(old, new)?;
            }
        }
        match partner {
            Some(new) if self.before.instruction(old).is(Traits::RETURN) => {
                self.check_return(old, new)
            }
            _ => Ok(()),
        }
    }

    fn changed(&self, old: usize, new: usize) -> Box<Fault> {
        let (position, expected) = (
            self.after.steps[new].position,
            format!("be as {}", self.before.quote(old)),
        );
        self.after.side.fault(
            "an instruction has changed",
            position,
            expected,
            "it is not",
        )
    }

    fn fault(&self, new: usize, miss: &Miss<'_>) -> Box<Fault> {
        let register = match miss.operand.as_register() {
            Some(operand) => {
                let mut plain = RegisterOperand::read(operand.register.clone());
                plain.subregister.clone_from(&operand.subregister);
                Operand::from(plain).to_string()
            }
            None => "its spill slot".to_owned(),
        };
        let title = match miss.difference.found {
            Value::Undefined => "an instruction reads an undefined value",
            Value::Clobbered(_) => "an instruction reads a clobbered register",
            _ => "an instruction reads a wrong value",
        };
        self.fault_in(register, title, new, miss.difference)
    }

    fn fault_in(
        &self,
        register: String,
        title: &'static str,
        new: usize,
        difference: Difference,
    ) -> Box<Fault> {
        let expected = self.before.describe(difference.expected);
        let mut found = self.after.describe(difference.found);
        if found == expected {
            found += " from another execution";
        }
        let mut fault =
            self.after
                .side
                .fault(title, self.after.steps[new].position, expected, found);
        fault.register = register;
        fault
    }
}
