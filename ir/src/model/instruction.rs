use strum::{Display, EnumString, VariantArray};

use crate::{Attributes, Int, Name, Type};

/// Every instruction has the same shape, so an edit of operands needs no case for each [`Op`].
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// None only if the type is `void`, and in a constant expression.
    pub result: Option<Name>,
    pub ty: Type,
    pub op: Op,
    pub flags: Flags,
    /// In the order in which they are written. Blocks are operands too.
    pub operands: Vec<Operand>,
    /// Such as `range` and `!3`.
    pub metadata: Vec<(Name, Name)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Binary(BinaryOp),
    Float(FloatOp),
    FNeg,
    Cast(CastOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Select,
    Freeze,
    /// Its operands are pairs of a value and a block.
    Phi,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue(Vec<u32>),
    InsertValue(Vec<u32>),
    /// Its only operand, if any, is the number of elements.
    Alloca {
        element: Type,
        align: Option<u64>,
    },
    Load(Access),
    Store(Access),
    /// With the ordering on failure.
    CmpXchg(Access, Name),
    /// With the name of the operation, such as `nand`.
    AtomicRmw(Access, Name),
    Fence(Access),
    /// With the type that the first index steps over.
    GetElementPtr(Type),
    /// Its operands are the callee, the arguments, those of its bundles, and an `invoke`'s blocks.
    Call(Box<Call>),
    VaArg,
    /// Its operands are its clauses, of which those that are arrays are filters.
    LandingPad {
        is_cleanup: bool,
    },
    Resume,
    Ret,
    Br,
    /// Its operands are the value, the default block, and pairs of a constant and a block.
    Switch,
    IndirectBr,
    Unreachable,
    /// A whole line such as `#dbg_value(...)`.
    DebugRecord(Name),
}

macro_rules! keywords {
    ($($(#[$doc:meta])* $Name:ident { $($variant:ident)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
        #[strum(serialize_all = "lowercase")]
        pub enum $Name { $($variant),* }
    )*};
}

keywords! {
    BinaryOp { Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor }
    FloatOp { FAdd FSub FMul FDiv FRem }
    CastOp {
        Trunc ZExt SExt FpTrunc FpExt FpToUi FpToSi UiToFp SiToFp PtrToInt PtrToAddr IntToPtr BitCast
        AddrSpaceCast
    }
    IntPredicate { Eq Ne Ugt Uge Ult Ule Sgt Sge Slt Sle }
    /// From the lowest bit, its number says whether it holds if equal, greater, less and unordered.
    FloatPredicate { False Oeq Ogt Oge Olt Ole One Ord Uno Ueq Ugt Uge Ult Ule Une True }
}

bitflags::bitflags! {
    /// Each is written as its name in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const INBOUNDS = 1;
        const NUSW = 1 << 1;
        const NUW = 1 << 2;
        const NSW = 1 << 3;
        const EXACT = 1 << 4;
        const DISJOINT = 1 << 5;
        const NNEG = 1 << 6;
        const SAMESIGN = 1 << 7;
        const FAST = 0b111_1111 << 8;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const WEAK = 1 << 15;
        const VOLATILE = 1 << 16;
        const INALLOCA = 1 << 17;
        const SWIFTERROR = 1 << 18;
    }
}

/// How memory is accessed. Whether it is volatile is among the [`Flags`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Access {
    pub align: Option<u64>,
    /// Of an atomic access, such as `acquire`.
    pub ordering: Option<Name>,
    /// Of `syncscope`, in quotes.
    pub scope: Option<Name>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// `tail`, `musttail` or `notail`.
    pub tail: Option<Name>,
    pub is_invoke: bool,
    /// The calling convention, and the attributes of the result.
    pub prefix: Attributes,
    /// One entry for each argument.
    pub arguments: Vec<Attributes>,
    /// For a variadic callee, the number of its named parameters.
    pub fixed: Option<usize>,
    pub attributes: Attributes,
    /// The tag of each operand bundle, in quotes, and the number of its operands.
    pub bundles: Vec<(Name, usize)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub ty: Type,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// An argument, a result or a block.
    Local(Name),
    Global(Name),
    /// An integer, or the encoding of a floating-point number.
    Bits(Int),
    /// `zeroinitializer` or `null`.
    Zero,
    Undef,
    Poison,
    /// A vector, an array or a structure.
    Members(Vec<Operand>),
    Splat(Box<Operand>),
    /// `c"text"`
    Bytes(Vec<u8>),
    Expression(Box<Instruction>),
    /// Such as metadata, inline assembly or a `blockaddress`, as it is written.
    Other(Name),
}

impl Operand {
    pub fn new(ty: Type, value: Value) -> Operand {
        Operand { ty, value }
    }

    pub fn int(int: Int) -> Operand {
        Operand::new(Type::Int(int.width()), Value::Bits(int))
    }

    pub fn local(&self) -> Option<&Name> {
        match &self.value {
            Value::Local(name) => Some(name),
            _ => None,
        }
    }

    /// Visits it and each operand within it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Operand)) {
        visit(self);
        let inner = match &self.value {
            Value::Members(members) => &members[..],
            Value::Splat(element) => std::slice::from_ref(&**element),
            Value::Expression(expression) => &expression.operands,
            _ => &[],
        };
        inner.iter().for_each(|operand| operand.walk(visit));
    }
}

impl Instruction {
    /// With no name yet.
    pub fn new(ty: Type, op: Op, operands: Vec<Operand>) -> Instruction {
        Instruction {
            result: None,
            ty,
            op,
            flags: Flags::empty(),
            operands,
            metadata: Vec::new(),
        }
    }

    /// A plain call of the function `callee`.
    pub fn call(ty: Type, callee: &str, arguments: Vec<Operand>) -> Instruction {
        let call = Call {
            arguments: vec![Attributes::default(); arguments.len()],
            ..Call::default()
        };
        let callee = Operand::new(Type::POINTER, Value::Global(callee.into()));
        Instruction::new(
            ty,
            Op::Call(call.into()),
            [vec![callee], arguments].concat(),
        )
    }

    /// The function that it calls by name.
    pub fn callee(&self) -> Option<&Name> {
        match (&self.op, &self.operands.first()?.value) {
            (Op::Call(_), Value::Global(name)) => Some(name),
            _ => None,
        }
    }

    /// Those of a call.
    pub fn arguments(&self) -> &[Operand] {
        match &self.op {
            Op::Call(call) => &self.operands[1..=call.arguments.len()],
            _ => &[],
        }
    }

    pub fn access(&self) -> Option<&Access> {
        match &self.op {
            Op::Load(access)
            | Op::Store(access)
            | Op::CmpXchg(access, _)
            | Op::AtomicRmw(access, _) => Some(access),
            _ => None,
        }
    }

    /// Whether it is an access that must happen as it is written: volatile, or atomic and ordered.
    pub fn is_ordered(&self) -> bool {
        self.access().is_some_and(|access| {
            self.flags.contains(Flags::VOLATILE)
                || access
                    .ordering
                    .as_deref()
                    .is_some_and(|ordering| ordering != "unordered")
        })
    }

    /// Such as `add`, `atomicrmw nand` or `llvm.ctpop`, without its types.
    pub fn operation(&self) -> String {
        match (self.callee(), &self.op) {
            (Some(name), _) if name.starts_with("llvm.") => {
                format!("llvm.{}", crate::eval::base_name(name))
            }
            (_, Op::AtomicRmw(_, operation)) => format!("atomicrmw {operation}"),
            _ => self.opcode().to_string(),
        }
    }

    pub fn is_terminator(&self) -> bool {
        match &self.op {
            Op::Call(call) => call.is_invoke,
            op => matches!(
                op,
                Op::Ret | Op::Br | Op::Switch | Op::IndirectBr | Op::Resume | Op::Unreachable
            ),
        }
    }

    /// The blocks that it may go to.
    pub fn successors(&self) -> impl Iterator<Item = &Name> {
        let is_block = |operand: &&Operand| operand.ty == Type::Label && self.op != Op::Phi;
        self.operands
            .iter()
            .filter(is_block)
            .filter_map(Operand::local)
    }

    /// The value that a phi takes after `block`.
    pub fn incoming(&self, block: &Name) -> Option<&Operand> {
        let mut pairs = self.operands.as_chunks().0.iter();
        pairs.find_map(|[value, from]| (from.local() == Some(block)).then_some(value))
    }

    /// The node attached as `kind`, such as `!3`.
    pub fn attachment(&self, kind: &str) -> Option<&Name> {
        let found = self.metadata.iter().find(|(own, _)| &**own == kind);
        found.map(|(_, node)| node)
    }

    pub fn is_debug(&self) -> bool {
        matches!(self.op, Op::DebugRecord(_))
            || self
                .callee()
                .is_some_and(|name| name.starts_with("llvm.dbg."))
    }
}
