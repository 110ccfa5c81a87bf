//! The text of a function's blocks, and how a value of one type is made of another.

use std::fmt::{self, Display};

use super::ty::{Element, IrType};

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub(super) ty: IrType,
    pub(super) name: String,
}

impl Value {
    pub(super) fn new(ty: IrType, name: impl Into<String>) -> Value {
        let name = name.into();
        Value { ty, name }
    }
}

/// With its type, as an operand.
impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

/// One machine block, which a probe with control flow makes several blocks of IR.
#[derive(Clone, Default)]
pub(super) struct Text {
    pub(super) phis: String,
    lines: String,
    /// Empty if the block cannot be reached.
    pub(super) terminator: String,
    pub(super) last_label: String,
}

pub(super) struct Body<'a> {
    pub(super) allocas: String,
    pub(super) blocks: Vec<Text>,
    current: usize,
    names: usize,
    /// The type of `@data`.
    pub(super) pointer: &'a str,
}

pub(super) fn label(block: usize) -> String {
    format!("bb{block}")
}

/// Whether a scalable vector has a part of that size at that offset, with lanes of 32 bits.
fn is_in_words([whole, part, offset]: [u32; 3]) -> bool {
    let are_words = [whole, part].map(|bits| bits.is_multiple_of(u32::BITS));
    are_words == [true; 2] && offset.is_multiple_of(part)
}

impl<'a> Body<'a> {
    pub(super) fn new(blocks: usize, pointer: &'a str) -> Body<'a> {
        let text = |block| Text {
            last_label: label(block),
            ..Text::default()
        };
        Body {
            allocas: String::new(),
            blocks: (0..blocks).map(text).collect(),
            current: 0,
            names: 0,
            pointer,
        }
    }

    pub(super) fn current(&self) -> usize {
        self.current
    }

    /// Lines go to the end of `block` from now on.
    pub(super) fn enter(&mut self, block: usize) {
        self.current = block;
    }

    pub(super) fn text(&mut self) -> &mut Text {
        &mut self.blocks[self.current]
    }

    pub(super) fn number(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    pub(super) fn fresh(&mut self, ty: IrType) -> Value {
        Value::new(ty, format!("%v{}", self.number()))
    }

    pub(super) fn line(&mut self, instruction: impl Display) {
        self.text().lines += &format!("  {instruction}\n");
    }

    pub(super) fn define(&mut self, ty: &IrType, instruction: impl Display) -> Value {
        let value = self.fresh(ty.clone());
        self.line(format_args!("{} = {instruction}", value.name));
        value
    }

    pub(super) fn unknown(&mut self, ty: &IrType) -> Value {
        let pointer = self.pointer;
        self.define(ty, format_args!("load volatile {ty}, {pointer} @data"))
    }

    pub(super) fn observe(&mut self, value: &Value) {
        let pointer = self.pointer;
        self.line(format_args!("store volatile {value}, {pointer} @data"));
    }

    /// By the cast `operation`, unless it has that type.
    pub(super) fn cast(&mut self, operation: &str, value: Value, to: &IrType) -> Value {
        match value.ty == *to {
            true => value,
            false => self.define(to, format_args!("{operation} {value} to {to}")),
        }
    }

    /// The same bits, of which there are as many.
    fn reinterpreted(&mut self, mut value: Value, to: &IrType) -> Value {
        if value.ty == *to {
            return value;
        }
        if let Some(integers) = value.ty.integral().filter(|_| value.ty.has_pointers()) {
            value = self.cast("ptrtoint", value, &integers);
        }
        match to.integral().filter(|_| to.has_pointers()) {
            Some(integers) => {
                let value = self.cast("bitcast", value, &integers);
                self.cast("inttoptr", value, to)
            }
            None => self.cast("bitcast", value, to),
        }
    }

    fn resized(&mut self, value: Value, from: u32, to: u32) -> Value {
        let integer = self.reinterpreted(value, &IrType::integer(from));
        let operation = if from < to { "zext" } else { "trunc" };
        self.cast(operation, integer, &IrType::integer(to))
    }

    /// A value of `to` that depends on `value`.
    pub(super) fn coerced(&mut self, value: Value, to: &IrType) -> Value {
        self.part(value, 0, to)
    }

    /// The bits of `value` from `offset` on.
    pub(super) fn part(&mut self, value: Value, offset: u32, to: &IrType) -> Value {
        let is_scalable = value.ty.is_scalable();
        let (from, bits, element) = match (value.ty.bits(), to.bits(), to.element()) {
            _ if value.ty == *to => return value,
            (Some(from), Some(bits), Some(element)) if is_scalable == to.is_scalable() => {
                (from, bits, element)
            }
            _ => return self.unrelated(&value, to),
        };
        let offset = if offset + bits <= from { offset } else { 0 };
        let unit = element.bits();
        let is_in_lanes =
            !to.has_pointers() && from.is_multiple_of(unit) && offset.is_multiple_of(unit);
        if from == bits {
            self.reinterpreted(value, to)
        } else if is_scalable && !is_in_words([from, bits, offset]) {
            self.unrelated(&value, to)
        } else if is_scalable && from < bits {
            self.inserted(Value::new(to.clone(), "poison"), value, 0)
        } else if is_scalable {
            let (words, part) = (self.in_words(value, from), IrType::of_size(bits, true));
            let first = offset / u32::BITS;
            let call = format_args!("call {part} @llvm.vector.extract({words}, i64 {first})");
            let part = self.define(&part, call);
            self.reinterpreted(part, to)
        } else if from < bits && to.lanes().is_some() {
            self.inserted(Value::new(to.clone(), "poison"), value, 0)
        } else if from > bits && is_in_lanes && value.ty.lanes().is_some() {
            let vector = self.reinterpreted(value, &IrType::fixed(from / unit, element));
            let first = offset / unit;
            match to.lanes() {
                None => self.define(to, format_args!("extractelement {vector}, i32 {first}")),
                Some(lanes) => self.shuffle(&vector, "poison", (first..first + lanes).map(Some)),
            }
        } else {
            let mut integer = self.reinterpreted(value, &IrType::integer(from));
            if offset > 0 {
                integer = self.define(&integer.ty, format_args!("lshr {integer}, {offset}"));
            }
            let resized = self.resized(integer, from, bits);
            self.reinterpreted(resized, to)
        }
    }

    /// `whole`, with `part` from the bit `offset` on.
    pub(super) fn inserted(&mut self, whole: Value, part: Value, offset: u32) -> Value {
        let ty = whole.ty.clone();
        let sizes = ty.bits().zip(part.ty.bits()).zip(part.ty.element());
        let fits = |&((all, bits), _): &((u32, u32), Element)| match ty.is_scalable() {
            true => part.ty.is_scalable() && is_in_words([all, bits, offset]),
            false => !part.ty.is_scalable(),
        };
        let Some(((all, bits), element)) = sizes.filter(fits) else {
            self.observe(&part);
            return whole;
        };
        let unit = element.bits();
        let changed = if offset + bits > all || bits == all {
            return self.coerced(part, &ty);
        } else if ty.is_scalable() {
            let (words, part) = (self.in_words(whole, all), self.in_words(part, bits));
            let (own, first) = (&words.ty, offset / u32::BITS);
            let call = format_args!("call {own} @llvm.vector.insert({words}, {part}, i64 {first})");
            self.define(own, call)
        } else if ty.lanes().is_some() && all.is_multiple_of(unit) && offset.is_multiple_of(unit) {
            let vector = self.reinterpreted(whole, &IrType::fixed(all / unit, element));
            self.in_lanes(&vector, &part, offset / unit)
        } else {
            let (integer, wide) = (self.resized(whole, all, all), self.resized(part, bits, all));
            let moved = self.define(&wide.ty, format_args!("shl {wide}, {offset}"));
            self.define(&wide.ty, format_args!("or {integer}, {}", moved.name))
        };
        self.reinterpreted(changed, &ty)
    }

    fn in_words(&mut self, scalable: Value, bits: u32) -> Value {
        self.reinterpreted(scalable, &IrType::of_size(bits, true))
    }

    fn in_lanes(&mut self, vector: &Value, part: &Value, first: u32) -> Value {
        let (Some(all), Some(lanes)) = (vector.ty.lanes(), part.ty.lanes()) else {
            let insert = format_args!("insertelement {vector}, {part}, i32 {first}");
            return self.define(&vector.ty, insert);
        };
        let widened = (0..all).map(|lane| (lane < lanes).then_some(lane));
        let wide = self.shuffle(part, "poison", widened);
        let source = |lane| match (first..first + lanes).contains(&lane) {
            true => Some(all + lane - first),
            false => Some(lane),
        };
        self.shuffle(vector, &wide.name, (0..all).map(source))
    }

    /// `other` names a vector of the same type.
    pub(super) fn shuffle(
        &mut self,
        vector: &Value,
        other: &str,
        sources: impl Iterator<Item = Option<u32>>,
    ) -> Value {
        let lane = |source: Option<u32>| source.map_or("i32 poison".into(), |n| format!("i32 {n}"));
        let mask: Vec<String> = sources.map(lane).collect();
        let (ty, count) = (&vector.ty, mask.len() as u32);
        let element = ty.element().unwrap_or(Element::Integer(1));
        let mask = format!("<{count} x i32> <{}>", mask.join(", "));
        let shuffle = format_args!("shufflevector {vector}, {ty} {other}, {mask}");
        self.define(&IrType::fixed(count, element), shuffle)
    }

    fn unrelated(&mut self, value: &Value, to: &IrType) -> Value {
        self.observe(value);
        self.unknown(to)
    }
}

impl Display for Body<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = match self.blocks.is_empty() {
            true => "ret void".to_owned(),
            false => format!("br label %{}", label(0)),
        };
        writeln!(f, "entry:\n{}  {first}", self.allocas)?;
        for (block, text) in self.blocks.iter().enumerate() {
            let Text {
                phis,
                lines,
                terminator,
                ..
            } = text;
            if !terminator.is_empty() {
                writeln!(f, "{}:\n{phis}{lines}  {terminator}", label(block))?;
            }
        }
        Ok(())
    }
}
