//! Generic MIR as LLVM IR. Each opcode is one row or one arm.
//!
//! Every value is an integer or a vector of them, as MIR does not say more. The physical registers
//! that are read become parameters, and each write to one is a call, whose argument is then an event.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use mirfuzz_ir::{Format, Int, Layout, Type};
use mirfuzz_mir::{
    self as mir, Block, Function, Instruction, InstructionFlags, MemorySize, Operand, Register,
    StackSlot,
};

type Translated<T> = Result<T, String>;

/// Opcodes without `G_` that are an intrinsic on integers, with its last arguments.
const ON_INTEGERS: &[(&str, &str, &str)] = &[
    ("SMIN", "smin", ""),
    ("SMAX", "smax", ""),
    ("UMIN", "umin", ""),
    ("UMAX", "umax", ""),
    ("ABS", "abs", ", i1 false"),
    ("BSWAP", "bswap", ""),
    ("BITREVERSE", "bitreverse", ""),
    ("SADDSAT", "sadd.sat", ""),
    ("UADDSAT", "uadd.sat", ""),
    ("SSUBSAT", "ssub.sat", ""),
    ("USUBSAT", "usub.sat", ""),
    ("SCMP", "scmp", ""),
    ("UCMP", "ucmp", ""),
];
/// Those whose result may have another width than their operand.
const COUNTS: &[(&str, &str, &str)] = &[
    ("CTPOP", "ctpop", ""),
    ("CTLZ", "ctlz", ", i1 false"),
    ("CTTZ", "cttz", ", i1 false"),
    ("CTLZ_ZERO_UNDEF", "ctlz", ", i1 true"),
    ("CTTZ_ZERO_UNDEF", "cttz", ", i1 true"),
    ("CTLZ_ZERO_POISON", "ctlz", ", i1 true"),
    ("CTTZ_ZERO_POISON", "cttz", ", i1 true"),
];
const ON_FLOATS: &[(&str, &str)] = &[
    ("FADD", "fadd"),
    ("FSUB", "fsub"),
    ("FMUL", "fmul"),
    ("FDIV", "fdiv"),
    ("FREM", "frem"),
    ("FNEG", "fneg"),
    ("FABS", "fabs"),
    ("FMA", "fma"),
    ("FSQRT", "sqrt"),
    ("FFLOOR", "floor"),
    ("FCEIL", "ceil"),
    ("FRINT", "rint"),
    ("FNEARBYINT", "nearbyint"),
    ("INTRINSIC_TRUNC", "trunc"),
    ("INTRINSIC_ROUND", "round"),
    ("INTRINSIC_ROUNDEVEN", "roundeven"),
    ("FMINNUM", "minnum"),
    ("FMAXNUM", "maxnum"),
    ("FMINNUM_IEEE", "minnum"),
    ("FMAXNUM_IEEE", "maxnum"),
    ("FMINIMUM", "minimum"),
    ("FMAXIMUM", "maximum"),
    ("FMINIMUMNUM", "minimumnum"),
    ("FMAXIMUMNUM", "maximumnum"),
    ("FCANONICALIZE", "canonicalize"),
    ("FPEXT", "fpext"),
    ("FPTRUNC", "fptrunc"),
];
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

    /// The value of each result. It may have another type of the same size.
    fn generic(
        &mut self,
        opcode: &str,
        instruction: &Instruction,
        results: &[Operand],
        operands: &[Operand],
    ) -> Translated<Vec<Typed>> {
        let registers = operands
            .iter()
            .filter(|operand| operand.as_register().is_some());
        let values = registers
            .map(|operand| self.operand(operand))
            .collect::<Translated<Vec<_>>>()?;
        if opcode == "STORE" || opcode.ends_with("LOAD") {
            return self.access(opcode, instruction, &values);
        }
        let Some(result) = results.first() else {
            return lacks(format_args!("G_{opcode}"));
        };
        let (ty, flags) = (self.operand(result)?.0, self.flags.clone());
        let (width, is_signed) = (self.width(&ty), opcode.starts_with('S'));
        let immediate = operands.last().and_then(Operand::as_immediate).unwrap_or(0);
        let lower = opcode.to_ascii_lowercase();
        let value = match (opcode, &values[..]) {
            ("COPY" | "BITCAST" | "CONSTANT_FOLD_BARRIER" | "ASSERT_ALIGN", [a]) => a.clone(),
            ("FREEZE", [a]) => self.emit(&ty, format_args!("freeze {a}")),
            ("IMPLICIT_DEF", []) => self.undefined(&ty),
            ("CONSTANT", []) if let [Operand::TypedInteger { value, .. }] = operands => {
                Typed(ty, value.to_string())
            }
            ("FCONSTANT", [])
                if let [Operand::Float { ty, value }] = operands
                    && let Ok(format) = ty.parse() =>
            {
                Typed(Type::Float(format), value.to_string())
            }
            ("FRAME_INDEX" | "GLOBAL_VALUE", []) => self.address(operands, &ty)?,
            ("PHI", _) => {
                let blocks = operands.iter().filter_map(Operand::as_block);
                let pairs = Vec::from_iter(
                    values
                        .iter()
                        .zip(blocks)
                        .map(|(value, block)| format!("[ {}, %bb.{block} ]", value.1)),
                );
                // Nothing may stand between the phis of a block.
                let _ = writeln!(
                    self.body,
                    "  {} = phi {ty} {}",
                    self.operand(result)?.1,
                    pairs.join(", ")
                );
                return Ok(Vec::new());
            }
            (
                "ADD" | "SUB" | "MUL" | "AND" | "OR" | "XOR" | "UDIV" | "SDIV" | "UREM" | "SREM",
                [a, b],
            ) => self.binary(&(lower + &flags), a, b),
            ("PTR_ADD" | "PTRMASK", [a, b]) if a.0 == b.0 => {
                self.binary(if opcode == "PTR_ADD" { "add" } else { "and" }, a, b)
            }
            ("SHL" | "LSHR" | "ASHR" | "SSHLSAT" | "USHLSAT", [a, b]) => {
                let op = if self.width(&b.0) > width {
                    "trunc nuw"
                } else {
                    "zext"
                };
                let amount = self.cast(op, b, &ty);
                match opcode.strip_suffix("SAT") {
                    Some(_) => {
                        self.call(&ty, &lower.replace("sat", ".sat"), &[a.clone(), amount], "")
                    }
                    None => self.binary(&(lower + &flags), a, &amount),
                }
            }
            ("FSHL" | "FSHR" | "ROTL" | "ROTR", [first, .., amount]) => {
                let wide = self.resized(amount, self.width(&amount.0).max(32), false);
                let amount = self.binary("urem", &wide, &self.constant(&wide.0, width));
                let arguments = [
                    first.clone(),
                    values[values.len() - 2].clone(),
                    self.resized(&amount, width, false),
                ];
                self.call(
                    &ty,
                    if opcode.ends_with('L') {
                        "fshl"
                    } else {
                        "fshr"
                    },
                    &arguments,
                    "",
                )
            }
            ("TRUNC" | "ZEXT" | "SEXT", [a]) => self.cast(&(lower + &flags), a, &ty),
            ("PTRTOINT" | "INTTOPTR", [a]) => self.resized(a, width, false),
            ("ANYEXT", [a]) => self.any_extended(a, &ty),
            ("SEXT_INREG" | "ASSERT_SEXT" | "ASSERT_ZEXT", [a])
                if (1..=i64::from(width)).contains(&immediate) =>
            {
                let low = self.resized(a, immediate as u32, false);
                let extended = self.resized(&low, width, opcode != "ASSERT_ZEXT");
                if opcode != "SEXT_INREG" {
                    let (one, other) = (self.as_scalar(a), self.as_scalar(&extended));
                    let holds = self.emit(&Type::BOOL, format_args!("icmp eq {one}, {}", other.1));
                    let _ = writeln!(self.body, "  call void @llvm.assume({holds})");
                }
                extended
            }
            ("ICMP", [a, b]) if let Some(Operand::IntPredicate(predicate)) = operands.first() => {
                let truth = self.emit(
                    &a.0.with_scalar(Type::BOOL),
                    format_args!("icmp{flags} {predicate} {a}, {}", b.1),
                );
                self.boolean(&truth, &ty)
            }
            ("FCMP", [a, _]) if let Some(Operand::FloatPredicate(predicate)) = operands.first() => {
                let both = self.floats(operands)?;
                let truth = self.emit(
                    &a.0.with_scalar(Type::BOOL),
                    format_args!("fcmp{flags} {predicate} {}, {}", both[0], both[1].1),
                );
                self.boolean(&truth, &ty)
            }
            ("IS_FPCLASS", [a]) => {
                let value = self.floats(operands)?;
                let truth = self.call(
                    &a.0.with_scalar(Type::BOOL),
                    "is.fpclass",
                    &value,
                    &format!(", i32 {immediate}"),
                );
                self.boolean(&truth, &ty)
            }
            ("SELECT", [condition, a, b]) => {
                let (truth, arms) = (
                    self.truth(condition),
                    if flags.is_empty() {
                        vec![a.clone(), b.clone()]
                    } else {
                        self.floats(&operands[1..])?
                    },
                );
                self.emit(
                    &arms[0].0,
                    format_args!("select{flags} {truth}, {}, {}", arms[0], arms[1]),
                )
            }
            ("UMULH" | "SMULH", [a, b]) => {
                let [a, b] = [a, b].map(|value| self.resized(value, 2 * width, is_signed));
                let product = self.binary("mul", &a, &b);
                let high = self.binary("lshr", &product, &self.constant(&product.0, width));
                self.resized(&high, width, false)
            }
            (
                "UADDO" | "SADDO" | "USUBO" | "SSUBO" | "UMULO" | "SMULO" | "UADDE" | "SADDE"
                | "USUBE" | "SSUBE",
                [a, b, carry @ ..],
            ) if results.len() == 2 => {
                let [a, b] = [a, b].map(|value| self.resized(value, 2 * width + 2, is_signed));
                let mut exact = self.binary(&lower[1..4], &a, &b);
                if let [carry] = carry {
                    let carry = self.truth(carry);
                    let carry = self.resized(&carry, 2 * width + 2, false);
                    exact = self.binary(&lower[1..4], &exact, &carry);
                }
                let wrapped = self.resized(&exact, width, false);
                let back = self.resized(&wrapped, 2 * width + 2, is_signed);
                let overflows = self.emit(
                    &ty.with_scalar(Type::BOOL),
                    format_args!("icmp ne {exact}, {}", back.1),
                );
                return Ok(vec![
                    wrapped,
                    self.operand(&results[1])
                        .map(|flag| self.boolean(&overflows, &flag.0))?,
                ]);
            }
            ("UDIVREM" | "SDIVREM", [a, b]) => {
                return Ok(["div", "rem"]
                    .map(|op| self.binary(&format!("{}{op}", &lower[..1]), a, b))
                    .into());
            }
            ("UBFX" | "SBFX", [a, start, length]) => {
                let [start, length] =
                    [start, length].map(|value| self.resized(value, width, false));
                let spare = self.binary("sub", &self.constant(&ty, width), &length);
                let above = self.binary("sub", &spare, &start);
                let topmost = self.binary("shl", a, &above);
                self.binary(if is_signed { "ashr" } else { "lshr" }, &topmost, &spare)
            }
            (
                "MERGE_VALUES" | "CONCAT_VECTORS" | "BUILD_VECTOR" | "BUILD_VECTOR_TRUNC",
                [_, ..],
            ) => {
                let part = |value: &Typed| {
                    if opcode.ends_with("TRUNC") {
                        self.resized(value, width, false)
                    } else {
                        self.as_scalar(value)
                    }
                };
                let parts = Vec::from_iter(values.iter().map(part));
                self.vector_of(&parts)
            }
            ("UNMERGE_VALUES", [a]) => {
                let part = Type::Int(self.layout.lanes(&ty) as u32 * width);
                let parts = self.cast(
                    "bitcast",
                    a,
                    &Type::vector(results.len() as u32, part.clone()),
                );
                return Ok((0..results.len())
                    .map(|index| {
                        self.emit(&part, format_args!("extractelement {parts}, i32 {index}"))
                    })
                    .collect());
            }
            ("EXTRACT", [a]) => {
                let whole = self.as_scalar(a);
                let moved = self.binary("lshr", &whole, &self.constant(&whole.0, immediate));
                self.resized(&moved, self.layout.lanes(&ty) as u32 * width, false)
            }
            ("EXTRACT_VECTOR_ELT", [a, index]) => {
                self.emit(a.0.scalar(), format_args!("extractelement {a}, {index}"))
            }
            ("INSERT_VECTOR_ELT", [a, lane, index]) => {
                self.emit(&ty, format_args!("insertelement {a}, {lane}, {index}"))
            }
            ("SHUFFLE_VECTOR", [a, b])
                if let Some(Operand::ShuffleMask(mask)) = operands.last() =>
            {
                let (count, spare) = (self.layout.lanes(&a.0) as u32, self.undefined(ty.scalar()));
                let lane = |index: &Option<u32>| match index
                    .map(|index| (if index < count { a } else { b }, index % count))
                {
                    Some((source, index)) if source.0.is_vector() => self.emit(
                        ty.scalar(),
                        format_args!("extractelement {source}, i32 {index}"),
                    ),
                    Some((source, _)) => source.clone(),
                    None => spare.clone(),
                };
                let lanes = Vec::from_iter(mask.iter().map(lane));
                self.vector_of(&lanes)
            }
            ("FPTOSI" | "FPTOUI" | "FPTOSI_SAT" | "FPTOUI_SAT", [_]) => self
                .floats(operands)
                .map(|value| self.call(&ty, &lower.replace('_', "."), &value, ""))?,
            ("SITOFP" | "UITOFP", [_]) => self
                .float_type(result)
                .map(|ty| self.call(&ty, &lower, &values, ""))?,
            ("FCOPYSIGN", [a, b]) if a.0 == b.0 => self
                .floats(operands)
                .map(|both| self.call(&both[0].0, "copysign", &both, ""))?,
            (_, [a])
                if let Some(
                    kind @ ("add" | "mul" | "and" | "or" | "xor" | "smax" | "smin" | "umax"
                    | "umin"),
                ) = lower.strip_prefix("vecreduce_") =>
            {
                let reduced =
                    self.call(a.0.scalar(), &format!("vector.reduce.{kind}"), &values, "");
                self.any_extended(&reduced, &ty)
            }
            (_, [a]) if let Some((_, name, more)) = COUNTS.iter().find(|row| row.0 == opcode) => {
                let count = self.call(&a.0, name, &values, more);
                self.resized(&count, width, false)
            }
            _ if let Some((_, name, more)) = ON_INTEGERS.iter().find(|row| row.0 == opcode) => {
                self.call(&ty, name, &values, more)
            }
            _ if let Some((_, name)) = ON_FLOATS.iter().find(|row| row.0 == opcode) => {
                let (ty, arguments) = (self.float_type(result)?, self.floats(operands)?);
                self.call(&ty, name, &arguments, "")
            }
            _ => return lacks(format_args!("G_{opcode}")),
        };
        Ok(vec![value])
    }

    fn address(&mut self, operands: &[Operand], ty: &Type) -> Translated<Typed> {
        let global = match operands.first().map(Operand::bare) {
            Some(Operand::Stack(StackSlot::Ordinary(id))) => {
                return Ok(self.cast(
                    "ptrtoint",
                    &Typed(Type::POINTER, format!("%stack.{id}")),
                    ty,
                ));
            }
            Some(Operand::Stack(StackSlot::Fixed(id))) => format!("fixed.{id}"),
            Some(Operand::Global {
                name: mir::IrName::Named(name),
                offset: 0,
            }) => format!("\"global.{}\"", name.replace(['"', '\\'], "")),
            _ => return lacks("such an address"),
        };
        self.declarations
            .insert(format!("@{global} = external global [0 x i8]\n"));
        Ok(self.cast("ptrtoint", &Typed(Type::POINTER, format!("@{global}")), ty))
    }

    fn access(
        &mut self,
        opcode: &str,
        instruction: &Instruction,
        values: &[Typed],
    ) -> Translated<Vec<Typed>> {
        let ([memory], [.., address], Some(pointer)) =
            (&instruction.memory[..], values, instruction.operands.get(1))
        else {
            return lacks(format_args!("G_{opcode} without its memory operand"));
        };
        let (MemorySize::Type(stored), "LOAD" | "SEXTLOAD" | "ZEXTLOAD" | "STORE") =
            (memory.size, opcode)
        else {
            return lacks(format_args!("G_{opcode}"));
        };
        let (stored, pointer) = (
            self.real_type(stored)?,
            self.real_type(self.mir_type(pointer)?)?,
        );
        let (address, own, narrow) = (
            self.cast("inttoptr", address, &pointer),
            self.operand(&instruction.operands[0])?,
            self.integral(&stored),
        );
        let is_range = |attribute: &mir::MemoryAttribute| matches!(attribute, mir::MemoryAttribute::Metadata(kind, _) if &**kind == "range");
        if !self.is_after && memory.attributes.iter().any(is_range) {
            return lacks("`!range` in MIR");
        }
        // Before, a promise of alignment drops inputs that break it, since the legalizer may count on it.
        let stated = memory
            .attributes
            .iter()
            .find_map(|attribute| match attribute {
                mir::MemoryAttribute::Align(bytes) => Some(*bytes),
                _ => None,
            });
        let is_named = memory.pointer.as_ref().is_some_and(|pointer| {
            matches!(
                pointer,
                mir::Pointer::StackObject(_) | mir::Pointer::Global(_)
            )
        });
        let alignment = if self.is_after || is_named {
            1
        } else {
            stated.unwrap_or(self.layout.store_size(&stored).next_power_of_two())
        };
        let size = |ty: &Type| self.layout.lanes(ty) * u64::from(self.layout.width(ty));
        let is_same_size = size(&own.0) == size(&narrow);
        if !is_same_size && self.layout.lanes(&own.0) != self.layout.lanes(&narrow) {
            return lacks(format_args!("G_{opcode} between those types"));
        }
        if opcode == "STORE" {
            let value = if is_same_size {
                own
            } else {
                self.resized(&own, self.width(&narrow), false)
            };
            let _ = writeln!(self.body, "  store {value}, {address}, align {alignment}");
            return Ok(Vec::new());
        }
        let value = self.emit(
            &stored,
            format_args!("load {stored}, {address}, align {alignment}"),
        );
        let value = self.cast("ptrtoint", &value, &narrow);
        Ok(vec![match opcode {
            _ if is_same_size => value,
            "LOAD" => self.any_extended(&value, &own.0),
            _ => self.resized(&value, self.width(&own.0), opcode == "SEXTLOAD"),
        }])
    }
}

fn physical(operand: &Operand) -> Option<&str> {
    match &operand.as_register()?.register {
        Register::Physical(name) => Some(name),
        _ => None,
    }
}
