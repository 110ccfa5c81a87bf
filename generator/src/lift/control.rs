//! Blocks, branches and PHIs.

use mirfuzz_mir::Instruction;
use mirfuzz_mir::target::Traits;

use super::Lifting;
use super::body::{Body, Value, label};
use super::ty::IrType;

/// Enough for a jump table on every target that has them.
const CASES: usize = 14;

impl Lifting<'_> {
    pub(super) fn blocks(&mut self) {
        let (function, order) = (self.function, self.cfg.reverse_post_order());
        let mut phis = Vec::new();
        for &block in &order {
            self.body.enter(block);
            let mut rest = &function.blocks[block].instructions[..];
            while let Some(first) = rest.first() {
                let count = match first.defs().next().filter(|_| first.is_phi()) {
                    Some(result) => {
                        let ty = self.type_of(&result.register);
                        let value = self.body.fresh(ty);
                        let entry = (block, value.clone());
                        self.values.insert(result.register.clone(), entry);
                        phis.push((block, first, value));
                        1
                    }
                    None => self.step(rest),
                };
                rest = &rest[count..];
            }
            self.body.text().terminator = self.branch(block);
        }
        for (block, phi, value) in phis {
            let sources = order.iter().copied();
            let sources = sources.filter(|&from| self.cfg.successors(from).contains(&block));
            let mut incoming = Vec::from_iter((block == 0).then(|| "[ poison, %entry ]".into()));
            for from in Vec::from_iter(sources) {
                let edge = self.incoming(phi, from, &value.ty);
                let edges = self.edges(from).into_iter().filter(|&to| to == block);
                incoming.extend(edges.map(|_| edge.clone()));
            }
            let Value { ty, name } = value;
            self.body.blocks[block].phis +=
                &format!("  {name} = phi {ty} {}\n", incoming.join(", "));
        }
    }

    fn incoming(&mut self, phi: &Instruction, from: usize, ty: &IrType) -> String {
        self.body.enter(from);
        let number = self.function.blocks[from].number;
        let mut pairs = phi.operands.windows(2);
        let pair = pairs.find(|pair| pair[1].as_block() == Some(number));
        let name = match pair.and_then(|pair| pair[0].as_register()) {
            Some(operand) => {
                let value = self.read(operand);
                self.body.coerced(value, ty).name
            }
            None => self.style.undefined.to_owned(),
        };
        format!("[ {name}, %{} ]", self.body.text().last_label)
    }

    /// Where each edge of the IR's terminator leads.
    fn edges(&self, block: usize) -> Vec<usize> {
        let successors = self.cfg.successors(block);
        let count = match successors.len() {
            few @ 0..=2 => few,
            many => many.max(CASES),
        };
        successors.iter().copied().cycle().take(count).collect()
    }

    fn branch(&mut self, block: usize) -> String {
        let (edges, condition) = (self.edges(block), self.condition.take());
        let to = |&block: &usize| format!("label %{}", label(block));
        let condition =
            |body: &mut Body<'_>| condition.unwrap_or_else(|| body.unknown(&IrType::WORD));
        match &edges[..] {
            [] => "ret void".to_owned(),
            [only] if self.dice.chance(self.style.forking) => {
                let (stays, exit) = (self.body.unknown(&IrType::integer(1)), self.body.number());
                format!(
                    "br {stays}, {}, label %exit{exit}\nexit{exit}:\n  ret void",
                    to(only)
                )
            }
            [only] => format!("br {}", to(only)),
            [one, other] => {
                let mut test = condition(&mut self.body);
                if test.ty != IrType::integer(1) {
                    let word = self.body.coerced(test, &IrType::WORD);
                    let compare = format_args!("icmp ne {word}, 0");
                    test = self.body.define(&IrType::integer(1), compare);
                }
                format!("br {test}, {}, {}", to(one), to(other))
            }
            [default, cases @ ..] => {
                let index = condition(&mut self.body);
                let index = self.body.coerced(index, &IrType::WORD);
                let case = |(number, block)| format!("    i32 {number}, {}\n", to(block));
                let cases = String::from_iter(cases.iter().enumerate().map(case));
                format!("switch {index}, {} [\n{cases}  ]", to(default))
            }
        }
    }

    /// A branch is written at the end of its block, and needs only its condition.
    pub(super) fn terminator(&mut self, instruction: &Instruction) -> Option<()> {
        let opcode = self.lifter.target.opcodes.get(&instruction.opcode)?;
        opcode.is(Traits::BRANCH | Traits::RETURN).then_some(())?;
        let reads = Vec::from_iter(instruction.uses().filter(|read| read.register.is_virtual()));
        if opcode.is(Traits::RETURN) {
            self.opaque(instruction);
        } else if let Some(read) = self.dice.pick(&reads) {
            self.condition = Some(self.read(read));
        }
        Some(())
    }
}
