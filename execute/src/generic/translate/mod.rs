//! Generic MIR as LLVM IR.
//!
//! Every value is an integer or a vector of them, as MIR does not say more. The physical registers
//! that are read become parameters, and each write to one is a call, whose argument is then an event.

mod opcodes;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use mirfuzz_ir::{Format, Int, Layout, Type};
use mirfuzz_mir::{self as mir, Block, Function, Instruction, InstructionFlags, Operand, Register};

type Translated<T> = Result<T, String>;

const FLAGS: [(InstructionFlags, &str); 13] = {
    use InstructionFlags as F;
    [
        (F::NUW, " nuw"),
        (F::NSW, " nsw"),
        (F::EXACT, " exact"),
        (F::DISJOINT, " disjoint"),
        (F::NNEG, " nneg"),
        (F::SAMESIGN, " samesign"),
        (F::NNAN, " nnan"),
        (F::NINF, " ninf"),
        (F::NSZ, " nsz"),
        (F::ARCP, " arcp"),
        (F::CONTRACT, " contract"),
        (F::AFN, " afn"),
        (F::REASSOC, " reassoc"),
    ]
};

#[derive(Clone, Copy)]
pub(super) enum Side<'a> {
    Before,
    /// It has the parameters and the globals of the function before, in the same order.
    After(&'a Translation),
}

pub(super) struct Translation {
    pub(super) text: String,
    parameters: BTreeMap<String, Type>,
    declarations: BTreeSet<String>,
}

/// A value of IR.
#[derive(Clone)]
struct Typed(Type, String);

impl std::fmt::Display for Typed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.0, self.1)
    }
}

struct Translator<'a> {
    layout: &'a Layout,
    is_after: bool,
    types: HashMap<&'a Register, mir::Type>,
    parameters: BTreeMap<String, Type>,
    declarations: BTreeSet<String>,
    written: BTreeSet<String>,
    body: String,
    values: usize,
    /// Those of the instruction at hand.
    flags: String,
}

fn lacks<T>(what: impl std::fmt::Display) -> Translated<T> {
    Err(format!("the reference does not know {what}"))
}

fn name(register: &Register) -> String {
    match register {
        Register::Virtual(number) => format!("%r{number}"),
        Register::Named(name) => format!("%n.{name}"),
        Register::Physical(_) | Register::None => "poison".to_owned(),
    }
}

impl Translation {
    pub(super) fn of(
        function: &Function,
        layout: &Layout,
        side: Side<'_>,
    ) -> Translated<Translation> {
        let typed = function
            .instructions()
            .flat_map(Instruction::registers)
            .filter(|operand| operand.register.is_virtual());
        let mut translator = Translator {
            layout,
            is_after: matches!(side, Side::After(_)),
            types: typed
                .filter_map(|operand| Some((&operand.register, operand.ty?)))
                .collect(),
            parameters: BTreeMap::new(),
            declarations: BTreeSet::new(),
            written: BTreeSet::new(),
            body: "entry:\n".to_owned(),
            values: 0,
            flags: String::new(),
        };
        for object in &function.stack {
            let Some(size) = object.size.filter(|&size| size > 0) else {
                return lacks("stack objects of no fixed size");
            };
            let _ = writeln!(
                translator.body,
                "  %stack.{} = alloca [{size} x i8], align {}",
                object.id,
                object.alignment.unwrap_or(1)
            );
        }
        let _ = writeln!(
            translator.body,
            "  br label %bb.{}",
            function.blocks.first().map_or(0, |first| first.number)
        );
        for (index, block) in function.blocks.iter().enumerate() {
            translator.block(block, function.blocks.get(index + 1))?;
        }
        let Translator {
            mut parameters,
            mut declarations,
            body,
            ..
        } = translator;
        if let Side::After(before) = side {
            if !declarations.is_subset(&before.declarations)
                || parameters
                    .iter()
                    .any(|(name, ty)| before.parameters.get(name) != Some(ty))
            {
                return lacks("a register or a global that a pass has added");
            }
            (parameters, declarations) = (before.parameters.clone(), before.declarations.clone());
        }
        let list = parameters.iter().map(|(name, ty)| {
            format!(
                "{ty}{} %{name}",
                if let Type::Pointer(_) = ty {
                    " noalias"
                } else {
                    ""
                }
            )
        });
        let text = format!(
            "{}define void @f({}) {{\n{body}}}\n",
            String::from_iter(declarations.iter().cloned()),
            Vec::from_iter(list).join(", ")
        );
        Ok(Translation {
            text,
            parameters,
            declarations,
        })
    }
}

impl Translator<'_> {
    /// With pointers as pointers.
    fn real_type(&self, ty: mir::Type) -> Translated<Type> {
        Ok(match ty.plain() {
            mir::Type::Scalar(0) | mir::Type::Vector { scalable: true, .. } => {
                return lacks("tokens and scalable vectors in MIR");
            }
            mir::Type::Scalar(bits) => Type::Int(bits),
            mir::Type::Pointer(space) => Type::Pointer(space),
            mir::Type::Vector { lanes, element, .. } => {
                Type::vector(lanes.into(), self.real_type(element.into())?)
            }
        })
    }

    fn integral(&self, ty: &Type) -> Type {
        ty.with_scalar(Type::Int(self.layout.width(ty)))
    }

    fn mir_type(&self, operand: &Operand) -> Translated<mir::Type> {
        let plain = operand
            .as_register()
            .filter(|register| register.subregister.is_none());
        plain
            .and_then(|plain| self.types.get(&plain.register).copied())
            .map_or_else(|| lacks("a register with no type"), Ok)
    }

    fn operand(&self, operand: &Operand) -> Translated<Typed> {
        let ty = self.integral(&self.real_type(self.mir_type(operand)?)?);
        Ok(Typed(
            ty,
            operand
                .as_register()
                .map(|operand| name(&operand.register))
                .unwrap_or_default(),
        ))
    }

    fn width(&self, ty: &Type) -> u32 {
        self.layout.width(ty)
    }

    fn emit(&mut self, ty: &Type, operation: std::fmt::Arguments<'_>) -> Typed {
        self.values += 1;
        let _ = writeln!(self.body, "  %t{} = {operation}", self.values);
        Typed(ty.clone(), format!("%t{}", self.values))
    }

    fn cast(&mut self, op: &str, value: &Typed, to: &Type) -> Typed {
        if value.0 == *to {
            value.clone()
        } else {
            self.emit(to, format_args!("{op} {value} to {to}"))
        }
    }

    fn binary(&mut self, op: &str, left: &Typed, right: &Typed) -> Typed {
        self.emit(&left.0, format_args!("{op} {left}, {}", right.1))
    }

    /// The evaluator tells an intrinsic by its name alone, and takes an instruction as one too.
    fn call(&mut self, ty: &Type, intrinsic: &str, arguments: &[Typed], more: &str) -> Typed {
        let (list, flags) = (
            Vec::from_iter(arguments.iter().map(Typed::to_string)).join(", "),
            self.flags.clone(),
        );
        self.emit(
            ty,
            format_args!("call{flags} {ty} @llvm.{intrinsic}({list}{more})"),
        )
    }

    fn constant(&self, ty: &Type, value: impl Into<i128>) -> Typed {
        let int = Int::wrapping(self.width(ty), value.into());
        Typed(
            ty.clone(),
            if ty.is_vector() {
                format!("splat ({} {int})", ty.scalar())
            } else {
                int.to_string()
            },
        )
    }

    fn resized(&mut self, value: &Typed, width: u32, is_signed: bool) -> Typed {
        let op = if width < self.width(&value.0) {
            "trunc"
        } else if is_signed {
            "sext"
        } else {
            "zext"
        };
        self.cast(op, value, &value.0.with_scalar(Type::Int(width)))
    }

    fn undefined(&self, ty: &Type) -> Typed {
        if self.is_after {
            self.constant(ty, 0x5a3c_96e1_d2b4_78a5_5a3c_96e1_d2b4_78a5_i128)
        } else {
            Typed(ty.clone(), "undef".to_owned())
        }
    }

    fn any_extended(&mut self, value: &Typed, ty: &Type) -> Typed {
        if self.width(ty) <= self.width(&value.0) {
            return self.resized(value, self.width(ty), false);
        }
        let low = self.resized(value, self.width(ty), false);
        let high = self.binary(
            "shl",
            &self.undefined(ty),
            &self.constant(ty, self.width(&value.0)),
        );
        self.binary("or", &low, &high)
    }

    fn truth(&mut self, value: &Typed) -> Typed {
        self.resized(value, 1, false)
    }

    /// True is 1 in a scalar, and all ones in a vector.
    fn boolean(&mut self, truth: &Typed, ty: &Type) -> Typed {
        self.resized(truth, self.width(ty), ty.is_vector())
    }

    fn float_type(&self, operand: &Operand) -> Translated<Type> {
        let (ty, prefix) = (
            self.operand(operand)?.0,
            self.mir_type(operand)?
                .scalar_prefix()
                .map(|prefix| prefix.to_string()),
        );
        let format = match (self.width(&ty), prefix.as_deref()) {
            (16, Some("bf")) => Format::BFloat,
            (16, _) => Format::Half,
            (32, _) => Format::Float,
            (64, _) => Format::Double,
            (128, Some("s" | "f")) => Format::Fp128,
            _ => return lacks(format_args!("floating point in {ty}")),
        };
        Ok(ty.with_scalar(Type::Float(format)))
    }

    fn floats(&mut self, operands: &[Operand]) -> Translated<Vec<Typed>> {
        let registers = operands
            .iter()
            .filter(|operand| operand.as_register().is_some());
        registers
            .map(|operand| {
                Ok((self.operand(operand)?, self.float_type(operand)?))
                    .map(|(value, ty)| self.cast("bitcast", &value, &ty))
            })
            .collect()
    }

    fn vector_of(&mut self, lanes: &[Typed]) -> Typed {
        let ty = Type::vector(lanes.len() as u32, lanes[0].0.clone());
        let insert = |whole: Typed, (index, lane): (usize, &Typed)| {
            self.emit(
                &ty,
                format_args!("insertelement {whole}, {lane}, i32 {index}"),
            )
        };
        lanes
            .iter()
            .enumerate()
            .fold(Typed(ty.clone(), "poison".to_owned()), insert)
    }

    fn as_scalar(&mut self, value: &Typed) -> Typed {
        self.cast(
            "bitcast",
            value,
            &Type::Int(self.layout.lanes(&value.0) as u32 * self.width(&value.0)),
        )
    }

    fn block(&mut self, block: &Block, next: Option<&Block>) -> Translated<()> {
        let _ = writeln!(self.body, "bb.{}:", block.number);
        let has_successors = block
            .successors
            .as_ref()
            .map_or(next.is_some(), |all| !all.is_empty());
        let (mut condition, mut target) = (
            None,
            next.map(|next| next.number).filter(|_| has_successors),
        );
        for (index, instruction) in block
            .instructions
            .iter()
            .enumerate()
            .filter(|(_, one)| !one.is_debug())
        {
            let flags = FLAGS
                .iter()
                .filter(|(flag, _)| !self.is_after && instruction.flags.contains(*flag));
            self.flags = flags.map(|(_, word)| *word).collect();
            match (&*instruction.opcode, &instruction.operands[..]) {
                ("G_BR", [Operand::Block(number)]) => target = Some(*number),
                ("G_BRCOND", [value, Operand::Block(number)]) if condition.is_none() => {
                    condition = Some((
                        self.operand(value).map(|value| self.truth(&value))?,
                        *number,
                    ))
                }
                ("COPY", [to, from]) if let Some(register) = physical(to) => {
                    self.give(register, from)?
                }
                ("COPY", [to, from]) if let Some(register) = physical(from) => {
                    self.take(register, to)?
                }
                (opcode, operands)
                    if let Some(generic) =
                        opcode
                            .strip_prefix("G_")
                            .or(["COPY", "IMPLICIT_DEF"].contains(&opcode).then_some(opcode)) =>
                {
                    let (results, operands) = operands.split_at(instruction.leading_defs());
                    for (result, value) in
                        results
                            .iter()
                            .zip(self.generic(generic, instruction, results, operands)?)
                    {
                        let Typed(ty, name) = self.operand(result)?;
                        let _ = writeln!(self.body, "  {name} = bitcast {value} to {ty}");
                    }
                }
                // A return, which says no more than that its registers are live.
                (opcode, operands)
                    if index + 1 == block.instructions.len()
                        && !opcode.contains("TC")
                        && block.successors.as_ref().is_none_or(Vec::is_empty)
                        && !operands.iter().any(|operand| {
                            matches!(
                                operand.bare(),
                                Operand::Global { .. }
                                    | Operand::ExternalSymbol { .. }
                                    | Operand::Block(_)
                            )
                        }) =>
                {
                    target = None;
                    for (place, operand) in operands.iter().enumerate().filter(|(_, one)| {
                        one.as_register()
                            .is_some_and(|one| one.register.is_virtual())
                    }) {
                        self.give(&format!("operand{place}"), operand)?;
                    }
                }
                (opcode, _) => return lacks(opcode),
            }
        }
        let _ = match (condition, target) {
            (Some((truth, taken)), Some(other)) => writeln!(
                self.body,
                "  br {truth}, label %bb.{taken}, label %bb.{other}"
            ),
            (None, Some(only)) => writeln!(self.body, "  br label %bb.{only}"),
            (Some(_), None) => return lacks("a branch with one way"),
            (None, None) => writeln!(self.body, "  ret void"),
        };
        Ok(())
    }

    fn give(&mut self, register: &str, from: &Operand) -> Translated<()> {
        let value = self.operand(from)?;
        // As bytes, since a pass may change the type.
        let bits = self.layout.lanes(&value.0) as u32 * self.width(&value.0);
        let value = self.cast(
            "bitcast",
            &value,
            &if bits > 8 && bits.is_multiple_of(8) {
                Type::vector(bits / 8, Type::Int(8))
            } else {
                Type::Int(bits)
            },
        );
        self.declarations.insert(format!(
            "declare void @out.{register}.{bits}({})\n",
            value.0
        ));
        self.written.insert(register.to_owned());
        let _ = writeln!(self.body, "  call void @out.{register}.{bits}({value})");
        Ok(())
    }

    fn take(&mut self, register: &str, to: &Operand) -> Translated<()> {
        // Those that nothing reads may have a class and no type.
        let Ok(ty) = self.mir_type(to) else {
            return Ok(());
        };
        let (real, Typed(ty, name)) = (self.real_type(ty)?, self.operand(to)?);
        if !self.written.is_empty()
            || register.ends_with("zr")
            || *self
                .parameters
                .entry(register.to_owned())
                .or_insert(real.clone())
                != real
        {
            return lacks(format_args!("${register} where it is read"));
        }
        let _ = writeln!(
            self.body,
            "  {name} = {} {real} %{register} to {ty}",
            if real == ty { "bitcast" } else { "ptrtoint" }
        );
        Ok(())
    }
}

fn physical(operand: &Operand) -> Option<&str> {
    match &operand.as_register()?.register {
        Register::Physical(name) => Some(name),
        _ => None,
    }
}
