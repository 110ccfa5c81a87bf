//! Adds debug information to machine functions, and takes it away.

use mirfuzz_generator::DEBUG_VARIABLES as VARIABLES;
use mirfuzz_mir::target::quirks::Quirks;
use mirfuzz_mir::{
    Attachment, BlockAttribute, Function, Instruction, IrName, Metadata, Operand, Register,
    RegisterOperand,
};

use crate::{Batch, Unit};

/// How a line of IR starts that holds a debug record.
const RECORD: &str = "#dbg_";
/// A function gets a `DBG_VALUE` at one place in so many: at every place, at some, or at few.
const SPACINGS: [u32; 3] = [1, 3, 8];

pub(crate) fn is_present(function: &Function) -> bool {
    let has_any = |one: &Instruction| one.is_debug() || one.debug_location().is_some();
    function.instructions().any(has_any)
}

/// Whether `ir` has debug records, and a function with the subprogram that gives them a meaning.
pub(crate) fn has_records(ir: &str) -> bool {
    let is_described = |line: &str| line.starts_with("define") && line.contains("!dbg");
    ir.contains(RECORD) && ir.lines().any(is_described)
}

pub(crate) fn without_records(ir: &str) -> String {
    let lines = ir
        .lines()
        .filter(|line| !line.trim_start().starts_with(RECORD));
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// These tables find a call by its offset in the block, and decide nothing about the code.
fn forget_call_sites(function: &mut Function) {
    function.call_sites.clear();
    function.properties.remove("calledGlobals");
}

pub(crate) fn strip(function: &mut Function) {
    for block in &mut function.blocks {
        block
            .instructions
            .retain(|instruction| !instruction.is_debug());
    }
    forget_call_sites(function);
    function.properties.remove("debugValueSubstitutions");
    for instruction in function.instructions_mut() {
        instruction.attachments.retain(|attachment| {
            !matches!(
                attachment,
                Attachment::DebugLocation(_) | Attachment::DebugInstrNumber(_)
            )
        });
    }
}

/// Gives debug information to each unit that has none. `is_terminator` knows the target's opcodes.
pub(crate) fn add(batch: &Batch, is_terminator: &dyn Fn(&Instruction) -> bool) -> Batch {
    let text = batch.text();
    let numbers = text.split('!').filter_map(|rest| {
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        rest[..digits].parse::<u32>().ok()
    });
    let mut nodes = Nodes::at(numbers.max().map_or(0, |last| last + 1));
    let shared = nodes.shared(text.contains("\"Debug Info Version\""));

    let (mut result, quirks) = (batch.clone(), batch.quirks());
    if !batch.is_file() {
        result.prelude =
            Some((batch.prelude.as_deref().unwrap_or_default().to_owned() + &shared).into());
    }
    for (index, Unit { ir, text, .. }) in result.units.iter_mut().enumerate() {
        let Ok(mut module) = batch.module(index) else {
            continue;
        };
        if module.functions.iter().any(is_present) {
            continue;
        }
        let ir = if batch.is_file() {
            let ir = module.ir.get_or_insert_default();
            ir.push_str(&shared);
            ir
        } else {
            ir
        };
        for function in &mut module.functions {
            if let Some(scope) = nodes.describe(ir, &function.name) {
                annotate(function, scope, quirks, is_terminator);
            }
        }
        *text = module.to_string();
    }
    result
}

/// The compile unit, its file, a variable's type, a function's type and the module flag.
const SHARED_NODES: u32 = 5;

pub struct Nodes {
    unit: u32,
    next: u32,
}

impl Nodes {
    /// Numbered from `first` on.
    pub fn at(first: u32) -> Nodes {
        Nodes {
            unit: first,
            next: first + SHARED_NODES,
        }
    }

    /// The node that [`Nodes::describe`] will give.
    pub fn next_scope(&self) -> u32 {
        self.next
    }

    pub fn shared(&self, has_version: bool) -> String {
        let [unit, file, int, signature, version] =
            [0, 1, 2, 3, 4].map(|offset| self.unit + offset);
        let mut text = format!(
            "!llvm.dbg.cu = !{{!{unit}}}
!{unit} = distinct !DICompileUnit(language: DW_LANG_C99, file: !{file}, isOptimized: true, emissionKind: FullDebug)
!{file} = !DIFile(filename: \"t.c\", directory: \"/\")
!{int} = !DIBasicType(name: \"int\", size: 32, encoding: DW_ATE_signed)
!{signature} = !DISubroutineType(types: !{{}})
"
        );
        if !has_version {
            text += &format!("!llvm.module.flags = !{{!{version}}}\n");
            text += &format!("!{version} = !{{i32 2, !\"Debug Info Version\", i32 3}}\n");
        }
        text
    }

    /// Gives the IR function `name` a subprogram, and returns its node. Its variables follow it.
    pub fn describe(&mut self, ir: &mut String, name: &str) -> Option<u32> {
        let own = format!("@{}", IrName::Named(name.into()));
        let spellings = [format!("@{name}"), format!("@\"{name}\""), own.clone()];
        let start_of_name = |line: &str| {
            let at = line.find('@').filter(|_| line.starts_with("define"))?;
            let mut rests = (spellings.iter()).filter_map(|one| line[at..].strip_prefix(one));
            (rests.any(|rest| rest.trim_start().starts_with('('))).then_some(at)
        };
        let mentions = |line: &str| start_of_name(line).is_some();
        // As the one that LLVM makes up, whose block the machine function may name.
        if !ir.lines().any(mentions) {
            ir.push_str(&format!(
                "define void {own}() {{\nentry:\n  unreachable\n}}\n"
            ));
        }
        let header = ir
            .lines()
            .find(|line| mentions(line) && !line.contains("!dbg"))?;
        let after_name = start_of_name(header)?;
        let brace = after_name
            + header[after_name..]
                .find(") {")
                .map(|at| at + 1)
                .or_else(|| header[after_name..].rfind(" {"))?;
        let at = ir.find(header)? + brace;
        let (scope, unit) = (self.next, self.unit);
        let [file, int, signature] = [1, 2, 3].map(|offset| unit + offset);
        self.next += 1 + VARIABLES;
        ir.insert_str(at, &format!(" !dbg !{scope}"));
        // LLVM prints a variable that the module does not refer to as its address.
        let variables =
            Vec::from_iter((scope + 1..self.next).map(|node| format!("!{node}"))).join(", ");
        ir.push_str(&format!("!{scope} = distinct !DISubprogram(name: \"f\", file: !{file}, line: 1, type: !{signature}, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !{unit}, retainedNodes: !{{{variables}}})\n"));
        for variable in scope + 1..self.next {
            ir.push_str(&format!(
                "!{variable} = !DILocalVariable(name: \"v{}\", scope: !{scope}, type: !{int})\n",
                variable - scope
            ));
        }
        Some(scope)
    }
}

fn is_eh_label(instruction: &Instruction) -> bool {
    instruction.opcode == "EH_LABEL"
}

fn annotate(
    function: &mut Function,
    scope: u32,
    quirks: &Quirks,
    is_terminator: &dyn Fn(&Instruction) -> bool,
) {
    forget_call_sites(function);
    // Where values are known by their instructions, none may be named by a virtual register.
    function.properties.remove("debugInstrRef");
    let mut place = function.instruction_count() as u32;
    let spacing = SPACINGS[place as usize % SPACINGS.len()];
    let location = |line: u32| {
        let node = format!("!DILocation(line: {line}, scope: !{scope})");
        Attachment::DebugLocation(Metadata::Inline(node.into()))
    };
    let debug_value = |value: Operand, place: u32| Instruction {
        attachments: vec![location(place)],
        ..Instruction::new("DBG_VALUE", [value])
            .with(RegisterOperand::read(Register::None))
            .with(Operand::Metadata(Metadata::Node(
                scope + 1 + place % VARIABLES,
            )))
            .with(Operand::Metadata(Metadata::Inline(
                "!DIExpression()".into(),
            )))
    };
    // Until allocation, LLVM describes no value by a physical register that an instruction sets.
    let is_allocated = !function
        .instructions()
        .flat_map(Instruction::registers)
        .any(|operand| operand.register.is_virtual());
    let is_value =
        |def: &&RegisterOperand| !def.is_implicit() && (is_allocated || def.register.is_virtual());
    for block in &mut function.blocks {
        let instructions = &mut block.instructions;
        // A landing pad starts at its label, and LLVM puts nothing before that.
        let mut awaits_label = block.attributes.contains(&BlockAttribute::LandingPad)
            && instructions.iter().any(is_eh_label);
        let mut values: Vec<Operand> = vec![RegisterOperand::read(Register::None).into()];
        let mut ended = false;
        // The place after the last instruction is visited as `None`.
        for next in std::mem::take(instructions)
            .into_iter()
            .map(Some)
            .chain([None])
        {
            place += 1;
            let is_open = next
                .as_ref()
                .is_none_or(|next| !next.is_phi() && !next.bundled);
            if is_open && !awaits_label && !ended && place.is_multiple_of(spacing) {
                // Mostly the newest value, and at times one that has long been dead.
                let age = if place.is_multiple_of(4) {
                    place as usize % values.len()
                } else {
                    0
                };
                instructions.push(debug_value(values[values.len() - 1 - age].clone(), place));
            }
            let Some(mut next) = next else { break };
            ended |= is_terminator(&next);
            awaits_label &= !is_eh_label(&next);
            let defs = next.defs().filter(|_| !quirks.has_private_result(&next));
            values.extend(defs.filter(is_value).map(|def| {
                Operand::from(RegisterOperand {
                    subregister: def.subregister.clone(),
                    ty: def.ty,
                    ..RegisterOperand::read(def.register.clone())
                })
            }));
            // LLVM's parser takes the comma before a location for one more byte.
            let is_escape =
                next.opcode == "CFI_INSTRUCTION" && next.to_string().contains(" escape ");
            next.attachments
                .extend((!is_escape).then(|| location(place)));
            instructions.push(next);
        }
    }
}

#[cfg(test)]
mod tests {
    use mirfuzz_mir::Module;

    use super::*;

    #[test]
    fn values_in_virtual_registers_end_the_referring_to_instructions() {
        let text = "---\nname: f\ndebugInstrRef: true\nbody: |\n  bb.0:\n    %0:gr32 = MOV32ri 1\n    NOP\n    NOP\n...\n";
        let mut module = Module::parse(text).unwrap();
        annotate(&mut module.functions[0], 0, Quirks::of(""), &|_| false);
        let annotated = module.to_string();
        assert!(annotated.contains("DBG_VALUE %0"), "{annotated}");
        assert!(!annotated.contains("debugInstrRef"), "{annotated}");
    }

    #[test]
    fn nothing_stands_before_the_label_of_a_landing_pad() {
        let text = "---\nname: f\nbody: |\n  bb.0:\n    NOP\n  bb.1 (landing-pad):\n    EH_LABEL <mcsymbol a>\n    NOP\n...\n";
        let mut function = Module::parse(text).unwrap().functions.remove(0);
        annotate(&mut function, 0, Quirks::of(""), &|_| false);
        let pad = function.blocks[1].instructions.iter();
        assert_eq!(
            Vec::from_iter(pad.map(|one| one.opcode.to_string())),
            ["EH_LABEL", "DBG_VALUE", "NOP", "DBG_VALUE"]
        );
    }
}
