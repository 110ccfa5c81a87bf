//! Prints the model as text that LLVM 19 to 23 read.

use std::fmt::{self, Display, Formatter, Write};

use crate::{Access, Attribute, Attributes, Call, Flags, Function, Instruction, Item, Module, Op};
use crate::{Operand, Symbol, Type, Value, Variable};

/// Entries with commas between them.
fn list(entries: impl IntoIterator<Item = impl Display, IntoIter: Clone>) -> impl Display {
    let entries = entries.into_iter();
    fmt::from_fn(move |f| {
        let mut entries = entries.clone().enumerate();
        entries.try_for_each(|(index, entry)| {
            write!(f, "{}{entry}", if index > 0 { ", " } else { "" })
        })
    })
}

/// Nothing, or `value` after `before`.
fn maybe(before: &str, value: Option<impl Display>) -> impl Display {
    fmt::from_fn(move |f| {
        value
            .as_ref()
            .map_or(Ok(()), |value| write!(f, "{before}{value}"))
    })
}

fn braced(f: &mut Formatter<'_>, members: impl Display, is_packed: bool) -> fmt::Result {
    if is_packed {
        write!(f, "<{{ {members} }}>")
    } else {
        write!(f, "{{ {members} }}")
    }
}

impl Display for Symbol<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.sigil, self.name)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Label => f.write_str("label"),
            Type::Metadata => f.write_str("metadata"),
            Type::Int(width) => write!(f, "i{width}"),
            Type::Float(format) => format.fmt(f),
            Type::Pointer(0) => f.write_str("ptr"),
            Type::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Type::Vector {
                lanes,
                is_scalable,
                element,
            } => {
                write!(
                    f,
                    "<{}{lanes} x {element}>",
                    if *is_scalable { "vscale x " } else { "" }
                )
            }
            Type::Array(length, element) => write!(f, "[{length} x {element}]"),
            Type::Struct { fields, is_packed } => braced(f, list(fields.iter()), *is_packed),
            Type::Other(text) => f.write_str(text),
        }
    }
}

impl Display for Attribute {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Attribute::Word(word) => f.write_str(word),
            Attribute::Applied(key, argument) => write!(f, "{key}({argument})"),
            Attribute::Typed(key, ty) => write!(f, "{key}({ty})"),
            Attribute::Spaced(key, value) => write!(f, "{key} {value}"),
            Attribute::Quoted(key, value) if value.is_empty() => write!(f, "\"{key}\""),
            Attribute::Quoted(key, value) => write!(f, "\"{key}\"=\"{value}\""),
        }
    }
}

/// With a space before each.
impl Display for Attributes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|attribute| write!(f, " {attribute}"))
    }
}

/// With a space before each.
impl Display for Flags {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.iter_names()
            .try_for_each(|(name, _)| write!(f, " {}", name.to_ascii_lowercase()))
    }
}

impl Operand {
    /// Its value without its type.
    pub fn bare(&self) -> impl Display {
        fmt::from_fn(move |f| match (&self.value, &self.ty) {
            (Value::Local(name), _) => write!(f, "%{name}"),
            (Value::Global(name), _) => write!(f, "@{name}"),
            (Value::Bits(bits), Type::Float(format)) => f.write_str(&format.write(bits)),
            (Value::Bits(bits), _) => bits.fmt(f),
            (Value::Zero, Type::Pointer(_)) => f.write_str("null"),
            (Value::Zero, _) => f.write_str("zeroinitializer"),
            (Value::Undef, _) => f.write_str("undef"),
            (Value::Poison, _) => f.write_str("poison"),
            (Value::Members(all), Type::Struct { is_packed, .. }) => {
                braced(f, list(all), *is_packed)
            }
            (Value::Members(all), Type::Array(..)) => write!(f, "[{}]", list(all)),
            (Value::Members(all), _) => write!(f, "<{}>", list(all)),
            (Value::Splat(element), _) => write!(f, "splat ({element})"),
            (Value::Bytes(bytes), _) => {
                f.write_str("c\"")?;
                for &byte in bytes {
                    match byte {
                        b' '..=b'~' if !b"\"\\".contains(&byte) => f.write_char(byte.into())?,
                        _ => write!(f, "\\{byte:02X}")?,
                    }
                }
                f.write_char('"')
            }
            (Value::Expression(expression), _) => {
                let Instruction {
                    ty,
                    op,
                    flags,
                    operands,
                    ..
                } = &**expression;
                let (opcode, operands) = (expression.opcode(), list(operands));
                match op {
                    Op::Cast(_) => write!(f, "{opcode} ({operands} to {ty})"),
                    Op::GetElementPtr(source) => {
                        write!(f, "{opcode}{flags} ({source}, {operands})")
                    }
                    _ => write!(f, "{opcode}{flags} ({operands})"),
                }
            }
            (Value::Other(text), _) => f.write_str(text),
        })
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.bare())
    }
}

impl Access {
    fn text(&self, failure: Option<&str>) -> String {
        let scope = self
            .scope
            .as_ref()
            .map(|scope| format!("syncscope({scope})"));
        let (scope, ordering) = (maybe(" ", scope), maybe(" ", self.ordering.as_ref()));
        format!(
            "{scope}{ordering}{}{}",
            maybe(" ", failure),
            maybe(", align ", self.align)
        )
    }
}

impl Instruction {
    pub fn opcode(&self) -> impl Display {
        fmt::from_fn(move |f| {
            f.write_str(match &self.op {
                Op::Binary(op) => return op.fmt(f),
                Op::Float(op) => return op.fmt(f),
                Op::Cast(op) => return op.fmt(f),
                Op::FNeg => "fneg",
                Op::ICmp(_) => "icmp",
                Op::FCmp(_) => "fcmp",
                Op::Select => "select",
                Op::Freeze => "freeze",
                Op::Phi => "phi",
                Op::ExtractElement => "extractelement",
                Op::InsertElement => "insertelement",
                Op::ShuffleVector => "shufflevector",
                Op::ExtractValue(_) => "extractvalue",
                Op::InsertValue(_) => "insertvalue",
                Op::Alloca { .. } => "alloca",
                Op::Load(Access {
                    ordering: Some(_), ..
                }) => "load atomic",
                Op::Load(_) => "load",
                Op::Store(Access {
                    ordering: Some(_), ..
                }) => "store atomic",
                Op::Store(_) => "store",
                Op::CmpXchg(..) => "cmpxchg",
                Op::AtomicRmw(..) => "atomicrmw",
                Op::Fence(_) => "fence",
                Op::GetElementPtr(_) => "getelementptr",
                Op::Call(call) if call.is_invoke => "invoke",
                Op::Call(_) => "call",
                Op::VaArg => "va_arg",
                Op::LandingPad { .. } => "landingpad",
                Op::Resume => "resume",
                Op::Ret => "ret",
                Op::Br => "br",
                Op::Switch => "switch",
                Op::IndirectBr => "indirectbr",
                Op::Unreachable => "unreachable",
                Op::DebugRecord(text) => text,
            })
        })
    }

    fn write_call(&self, f: &mut Formatter<'_>, call: &Call) -> fmt::Result {
        let arguments = self.arguments();
        write!(f, "{} {} ", call.prefix, self.ty)?;
        if let Some(fixed) = call.fixed {
            f.write_char('(')?;
            arguments[..fixed]
                .iter()
                .try_for_each(|one| write!(f, "{}, ", one.ty))?;
            f.write_str("...) ")?;
        }
        let written = arguments.iter().zip(&call.arguments);
        let written =
            written.map(|(one, attributes)| format!("{}{attributes} {}", one.ty, one.bare()));
        write!(
            f,
            "{}({}){}",
            self.operands[0].bare(),
            list(written),
            call.attributes
        )?;
        let mut rest = &self.operands[1 + arguments.len()..];
        if !call.bundles.is_empty() {
            let bundle = |(tag, count): &(_, usize)| {
                format!(
                    "{tag}({})",
                    list(rest.split_off(..*count).unwrap_or_default())
                )
            };
            write!(
                f,
                " [ {} ]",
                list(&Vec::from_iter(call.bundles.iter().map(bundle)))
            )?;
        }
        match rest {
            [normal, unwind] => write!(f, " to {normal} unwind {unwind}"),
            _ => Ok(()),
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Instruction {
            ty, op, operands, ..
        } = self;
        if let Some(result) = &self.result {
            write!(f, "%{result} = ")?;
        }
        if let Op::Call(call) = op
            && let Some(tail) = &call.tail
        {
            write!(f, "{tail} ")?;
        }
        write!(f, "{}{}", self.opcode(), self.flags)?;
        let all = list(operands);
        match (op, &operands[..]) {
            (Op::Binary(_) | Op::Float(_), [left, right]) => write!(f, " {left}, {}", right.bare()),
            (Op::ICmp(predicate), [left, right]) => {
                write!(f, " {predicate} {left}, {}", right.bare())
            }
            (Op::FCmp(predicate), [left, right]) => {
                write!(f, " {predicate} {left}, {}", right.bare())
            }
            (Op::Cast(_), _) => write!(f, " {all} to {ty}"),
            (Op::Phi, _) => {
                let pairs = operands.as_chunks().0.iter();
                let pairs =
                    pairs.map(|[value, block]| format!("[ {}, {} ]", value.bare(), block.bare()));
                write!(f, " {ty} {}", list(pairs))
            }
            (Op::ExtractValue(path) | Op::InsertValue(path), _) => {
                write!(f, " {all}, {}", list(path))
            }
            (Op::Alloca { element, align }, _) => {
                write!(
                    f,
                    " {element}{}{}",
                    maybe(", ", operands.first()),
                    maybe(", align ", *align)
                )?;
                match ty {
                    Type::Pointer(space @ 1..) => write!(f, ", addrspace({space})"),
                    _ => Ok(()),
                }
            }
            (Op::Load(access), _) => write!(f, " {ty}, {all}{}", access.text(None)),
            (Op::Store(access), _) => write!(f, " {all}{}", access.text(None)),
            (Op::CmpXchg(access, failure), _) => write!(f, " {all}{}", access.text(Some(failure))),
            (Op::AtomicRmw(access, operation), _) => {
                write!(f, " {operation} {all}{}", access.text(None))
            }
            (Op::Fence(access), _) => f.write_str(&access.text(None)),
            (Op::GetElementPtr(source), _) => write!(f, " {source}, {all}"),
            (Op::Call(call), _) => self.write_call(f, call),
            (Op::VaArg, _) => write!(f, " {all}, {ty}"),
            (Op::LandingPad { is_cleanup }, _) => {
                write!(f, " {ty}{}", if *is_cleanup { " cleanup" } else { "" })?;
                operands.iter().try_for_each(|clause| match clause.ty {
                    Type::Array(..) => write!(f, " filter {clause}"),
                    _ => write!(f, " catch {clause}"),
                })
            }
            (Op::Ret, []) => f.write_str(" void"),
            (Op::Switch, [value, default, cases @ ..]) => {
                writeln!(f, " {value}, {default} [")?;
                cases
                    .chunks(2)
                    .try_for_each(|case| writeln!(f, "    {}", list(case)))?;
                f.write_str("  ]")
            }
            (Op::IndirectBr, [address, blocks @ ..]) => write!(f, " {address}, [{}]", list(blocks)),
            (_, []) => Ok(()),
            _ => write!(f, " {all}"),
        }?;
        self.metadata
            .iter()
            .try_for_each(|(kind, node)| write!(f, ", !{kind} {node}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_definition = self.is_definition();
        let parameters = self.parameters.iter().map(|one| {
            format!(
                "{}{}{}",
                one.ty,
                one.attributes,
                maybe(" %", is_definition.then_some(&one.name))
            )
        });
        let parameters = list(parameters.chain(self.is_variadic.then(|| "...".to_owned())));
        let keyword = if is_definition { "define" } else { "declare" };
        let Function {
            name,
            prefix,
            result,
            attributes,
            ..
        } = self;
        write!(
            f,
            "{keyword}{prefix} {result} @{name}({parameters}){attributes}"
        )?;
        if !is_definition {
            return Ok(());
        }
        f.write_str(" {\n")?;
        for (index, block) in self.blocks.iter().enumerate() {
            // The number of the only block shows only in the numbers of the values after it.
            if self.blocks.len() > 1 || block.name.parse::<u64>().is_err() {
                writeln!(f, "{}{}:", if index > 0 { "\n" } else { "" }, block.name)?;
            }
            block
                .instructions
                .iter()
                .try_for_each(|one| writeln!(f, "  {one}"))?;
        }
        f.write_char('}')
    }
}

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kind = if self.is_constant {
            "constant"
        } else {
            "global"
        };
        let value = maybe(" ", self.initializer.as_ref().map(Operand::bare));
        write!(
            f,
            "@{} ={} {kind} {}{value}",
            self.name, self.prefix, self.ty
        )?;
        self.suffix
            .0
            .iter()
            .try_for_each(|one| write!(f, ", {one}"))
    }
}

/// In whole lines.
impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Item::Function(function) => writeln!(f, "{function}"),
            Item::Variable(variable) => writeln!(f, "{variable}"),
            Item::Text(text) => writeln!(f, "{}", text.text),
        }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (key, value) in [("datalayout", &self.layout), ("triple", &self.triple)] {
            value
                .iter()
                .try_for_each(|value| writeln!(f, "target {key} = \"{value}\""))?;
        }
        self.items.iter().try_for_each(|item| item.fmt(f))
    }
}
