//! Generic opcodes, which are IR's own operations under other names.

use mirfuzz_mir::{Instruction, Operand, RegisterOperand};

use super::Lifting;
use super::body::Value;
use super::ty::{Element, IrType};

/// Each is the opcode in lower case, without its `G_`.
const INTEGER: &str = "add sub mul sdiv udiv srem urem and or xor shl lshr ashr";
const FLOAT: &str = "fadd fsub fmul fdiv frem fneg";
const INTEGER_CALLS: &str = "smin smax umin umax ctpop bswap bitreverse fshl fshr";
/// These have an `f` more than their intrinsics.
const FLOAT_CALLS: &str =
    "fsqrt ffloor fceil frint fnearbyint fminnum fmaxnum fminimum fmaximum fcopysign";
/// Each has an `o` after its name, and gives a flag too.
const OVERFLOWING: &str = "uadd sadd usub ssub umul smul";
const RENAMED_CALLS: [(&str, &str); 8] = [
    ("fabs", "fabs"),
    ("fma", "fma"),
    ("uaddsat", "uadd.sat"),
    ("saddsat", "sadd.sat"),
    ("usubsat", "usub.sat"),
    ("ssubsat", "ssub.sat"),
    ("ushlsat", "ushl.sat"),
    ("sshlsat", "sshl.sat"),
];

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|other| other == name)
}

impl Lifting<'_> {
    /// None if it is not among the opcodes known here, whose idioms may then be.
    pub(super) fn generic(&mut self, instruction: &Instruction) -> Option<()> {
        let name = instruction.opcode.strip_prefix("G_")?.to_lowercase();
        let reads = Vec::from_iter(instruction.uses().filter(|read| !read.is_implicit()));
        if let ("store", [value, address]) = (&*name, &reads[..]) {
            let (value, address) = (self.read(value), self.typed(address));
            address.ty.has_pointers().then_some(())?;
            self.body
                .line(format_args!("store volatile {value}, {address}"));
            return Some(());
        }
        let result = instruction.defs().next()?;
        let ty = self.type_of(&result.register);
        if name == "unmerge_values" {
            let whole = self.typed(reads.first()?);
            for (index, result) in (0..).zip(instruction.defs()) {
                let part = self.body.part(whole.clone(), index * ty.bits()?, &ty);
                self.write(result, part);
            }
            return Some(());
        }
        if let Some(operation) = name
            .strip_suffix('o')
            .filter(|stem| is_among(OVERFLOWING, stem))
        {
            let (one, other) = (self.typed(reads.first()?), self.typed(reads.get(1)?));
            let both = IrType::Struct(vec![ty.clone(), ty.of(Element::Integer(1))]);
            let call = format_args!("call {both} @llvm.{operation}.with.overflow({one}, {other})");
            let both = self.body.define(&both, call);
            self.deliver(both, &Vec::from_iter(instruction.defs().cloned()));
            return Some(());
        }
        let value = self.operation(&name, &reads, &ty);
        let value = value.or_else(|| self.conversion(&name, &reads, &ty));
        let value = value.or_else(|| self.special(&name, &instruction.operands[1..], &ty))?;
        self.write(result, value);
        Some(())
    }

    /// With the type that the register has.
    fn typed(&mut self, operand: &RegisterOperand) -> Value {
        let ty = self.type_of(&operand.register);
        self.read_as(operand, &ty)
    }

    fn read_as(&mut self, operand: &RegisterOperand, ty: &IrType) -> Value {
        let value = self.read(operand);
        self.body.coerced(value, ty)
    }

    /// Those whose operands have the type of their result.
    fn operation(&mut self, name: &str, reads: &[&RegisterOperand], ty: &IrType) -> Option<Value> {
        let renamed = RENAMED_CALLS.iter().find(|(own, _)| *own == name);
        let intrinsic = match renamed {
            Some(&(_, intrinsic)) => Some(intrinsic),
            None if is_among(INTEGER_CALLS, name) => Some(name),
            None if is_among(FLOAT_CALLS, name) => Some(&name[1..]),
            None if is_among(INTEGER, name) || is_among(FLOAT, name) => None,
            None => return None,
        };
        let is_float = name.starts_with('f') && !name.starts_with("fsh");
        let ty = if is_float {
            ty.floating()?
        } else {
            ty.integral()?
        };
        let operands = Vec::from_iter(reads.iter().map(|read| self.read_as(read, &ty)));
        let listed =
            |show: fn(&Value) -> String| Vec::from_iter(operands.iter().map(show)).join(", ");
        let text = match intrinsic {
            Some(intrinsic) => format!("call {ty} @llvm.{intrinsic}({})", listed(Value::to_string)),
            None => format!("{name} {ty} {}", listed(|value| value.name.clone())),
        };
        Some(self.body.define(&ty, text))
    }

    fn conversion(&mut self, name: &str, reads: &[&RegisterOperand], ty: &IrType) -> Option<Value> {
        let [read] = reads else { return None };
        let own = self.type_of(&read.register);
        let (from, to) = match name {
            "sext" | "zext" | "anyext" | "trunc" | "ptrtoint" | "inttoptr" => (own, ty.clone()),
            "sitofp" | "uitofp" => (own, ty.floating()?),
            "fptosi" | "fptoui" => (own.floating()?, ty.clone()),
            "fpext" | "fptrunc" => (own.floating()?, ty.floating()?),
            "bitcast" | "constant_fold_barrier" | "assert_sext" | "assert_zext" => {
                return Some(self.read_as(read, ty));
            }
            _ => return None,
        };
        let value = self.read_as(read, &from);
        Some(self.body.cast(&name.replace("any", "z"), value, &to))
    }

    fn special(&mut self, name: &str, operands: &[Operand], ty: &IrType) -> Option<Value> {
        use Operand::{FloatPredicate, IntPredicate, Register as Read};
        let text = match (name, operands) {
            ("constant", [Operand::TypedInteger { bits, value }]) => {
                let constant = Value::new(IrType::integer(*bits), &**value);
                let constant = self.hoisted(constant);
                return Some(self.body.coerced(constant, ty));
            }
            ("fconstant", [Operand::Float { ty, value }]) => {
                let ty = IrType::read(ty, &self.lifter.layout);
                return Some(self.hoisted(Value::new(ty, &**value)));
            }
            ("freeze", [Read(value)]) => format!("freeze {}", self.read_as(value, ty)),
            ("load", [Read(address)]) => format!("load {ty}, {}", self.typed(address)),
            (_, [Read(address), Read(value)]) if name.starts_with("atomicrmw_") => {
                let operation = &name["atomicrmw_".len()..];
                let own = match operation.starts_with('f') {
                    true => ty.floating()?,
                    false => ty.clone(),
                };
                let (address, value) = (self.typed(address), self.read_as(value, &own));
                let change = format_args!("atomicrmw {operation} {address}, {value} monotonic");
                return Some(self.body.define(&own, change));
            }
            ("ptr_add", [Read(base), Read(offset)]) => {
                format!(
                    "getelementptr i8, {}, {}",
                    self.typed(base),
                    self.typed(offset)
                )
            }
            ("icmp", [IntPredicate(test), Read(one), Read(other)]) => {
                let (one, other) = (self.typed(one), self.typed(other));
                let mask = one.ty.of(Element::Integer(1));
                let compare = format_args!("icmp {test} {one}, {}", other.name);
                return Some(self.body.define(&mask, compare));
            }
            ("fcmp", [FloatPredicate(test), Read(one), Read(other)]) => {
                let floats = self.type_of(&one.register).floating()?;
                let (one, other) = (self.read_as(one, &floats), self.read_as(other, &floats));
                let compare = format_args!("fcmp {test} {one}, {}", other.name);
                return Some(self.body.define(&floats.of(Element::Integer(1)), compare));
            }
            ("select", [Read(test), Read(one), Read(other)]) => {
                let mask = self.type_of(&test.register).of(Element::Integer(1));
                let test = self.read_as(test, &mask);
                format!("select {test}, {}, {}", self.typed(one), self.typed(other))
            }
            ("extract_vector_elt", [Read(vector), Read(lane)]) => {
                format!(
                    "extractelement {}, {}",
                    self.typed(vector),
                    self.typed(lane)
                )
            }
            ("insert_vector_elt", [Read(vector), Read(value), Read(lane)]) => {
                let value = self.read_as(value, &IrType::Scalar(ty.element()?));
                format!(
                    "insertelement {}, {value}, {}",
                    self.typed(vector),
                    self.typed(lane)
                )
            }
            ("shuffle_vector", [Read(one), Read(other), Operand::ShuffleMask(mask)]) => {
                let (one, other) = (self.typed(one), self.typed(other));
                (one.ty.lanes().is_some() && !one.ty.is_scalable()).then_some(())?;
                return Some(self.body.shuffle(&one, &other.name, mask.iter().copied()));
            }
            ("build_vector" | "concat_vectors" | "merge_values", parts) => {
                let parts = Vec::from_iter(parts.iter().filter_map(Operand::as_register));
                let bits = self.type_of(&parts.first()?.register).bits()?;
                let lanes = IrType::fixed(parts.len() as u32, Element::Integer(bits));
                let mut whole = Value::new(ty.lanes().map_or(lanes, |_| ty.clone()), "poison");
                for (index, part) in (0..).zip(parts) {
                    let part = self.typed(part);
                    let offset = index * part.ty.bits()?;
                    whole = self.body.inserted(whole, part, offset);
                }
                return Some(self.body.coerced(whole, ty));
            }
            _ => return None,
        };
        Some(self.body.define(ty, text))
    }
}
