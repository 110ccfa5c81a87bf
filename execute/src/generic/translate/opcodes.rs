//! What each generic opcode computes, as one row or one arm.

use std::fmt::Write;

use mirfuzz_ir::Type;
use mirfuzz_mir::{self as mir, Instruction, MemorySize, Operand, StackSlot};

use super::{Translated, Translator, Typed, lacks};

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

impl Translator<'_> {
    /// The value of each result. It may have another type of the same size.
    pub(super) fn generic(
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
