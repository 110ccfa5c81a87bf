//! One run of a function, as a function without branches.

use foldhash::HashMap;

use super::inputs::Chooser;
use super::machine::Feedback;
use super::{Input, Program};
use crate::{Block, Function, Instruction, Name, Op, Operand, Value};

/// What each value of the function is called by now.
#[derive(Default)]
struct Renaming<'m>(HashMap<&'m Name, Value>);

impl Renaming<'_> {
    fn of(&self, operand: &Operand) -> Value {
        let renamed = operand.local().and_then(|name| self.0.get(name));
        renamed.unwrap_or(&operand.value).clone()
    }
}

impl Program<'_> {
    /// The instructions that run on `input`, in one block. None if the run does not end well, or goes
    /// through an `invoke`.
    pub fn straightened(&self, input: &Input) -> Option<Function> {
        let mut feedback = Feedback {
            path: Some(Vec::new()),
            ..Feedback::default()
        };
        let mut chooser = Chooser::new(self, 0);
        self.run_with(&mut input.clone(), &mut chooser, &mut feedback)
            .ok()?;
        let (mut renaming, mut instructions, mut previous) = (Renaming::default(), vec![], None);
        for block in feedback.path? {
            let own = block.instructions.iter().filter(|one| !one.is_debug());
            let (phis, rest): (Vec<_>, Vec<_>) = own.partition(|one| one.op == Op::Phi);
            let arriving = phis.into_iter().filter_map(|phi| {
                Some((phi.result.as_ref()?, renaming.of(phi.incoming(previous?)?)))
            });
            let arrived = Vec::from_iter(arriving);
            renaming.0.extend(arrived);
            for instruction in rest {
                match instruction.op {
                    Op::Br | Op::Switch => continue,
                    Op::Call(_) if instruction.is_terminator() => return None,
                    _ => {}
                }
                let renamed = |own: &Operand| Operand::new(own.ty.clone(), renaming.of(own));
                let name = Name::from(format!("step.{}", instructions.len()));
                instructions.push(Instruction {
                    result: instruction.result.as_ref().map(|_| name.clone()),
                    operands: instruction.operands.iter().map(renamed).collect(),
                    ..instruction.clone()
                });
                let result = instruction.result.as_ref();
                renaming.0.extend(result.zip(Some(Value::Local(name))));
            }
            previous = Some(&block.name);
        }
        let name = self.function.blocks[0].name.clone();
        Some(Function {
            blocks: vec![Block { name, instructions }],
            ..self.function.clone()
        })
    }
}
