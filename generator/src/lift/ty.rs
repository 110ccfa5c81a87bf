//! The types of IR, as far as a value of one can be made of another.

use std::collections::HashMap;
use std::fmt;

use mirfuzz_mir::{Element as Generic, Type};

const FLOATS: [(&str, u32); 6] = [
    ("half", 16),
    ("bfloat", 16),
    ("float", 32),
    ("double", 64),
    ("x86_fp80", 80),
    ("fp128", 128),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    Integer(u32),
    Float(&'static str, u32),
    Pointer { space: u32, bits: u32 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum IrType {
    Scalar(Element),
    Vector {
        lanes: u32,
        scalable: bool,
        element: Element,
    },
    Struct(Vec<IrType>),
    /// As it is spelled.
    Other(String),
}

/// The size of a pointer, by its address space.
pub(super) struct Layout(HashMap<u32, u32>);

impl Layout {
    pub(super) fn read(data_layout: &str) -> Layout {
        let pointer = |part: &str| {
            let mut fields = part.strip_prefix('p')?.split(':');
            let space = fields.next()?.parse().unwrap_or(0);
            Some((space, fields.next()?.parse().ok()?))
        };
        Layout(data_layout.split('-').filter_map(pointer).collect())
    }

    fn pointer(&self, space: u32) -> Element {
        let bits = self.0.get(&space).or(self.0.get(&0));
        let bits = bits.copied().unwrap_or(u64::BITS);
        Element::Pointer { space, bits }
    }
}

impl Element {
    fn read(text: &str, layout: &Layout) -> Option<Element> {
        if let Some(rest) = text.strip_prefix("ptr") {
            let space = rest.trim_matches(|c: char| !c.is_ascii_digit());
            return Some(layout.pointer(space.parse().unwrap_or(0)));
        }
        match FLOATS.iter().find(|(name, _)| *name == text) {
            Some(&(name, bits)) => Some(Element::Float(name, bits)),
            None => Some(Element::Integer(text.strip_prefix('i')?.parse().ok()?)),
        }
    }

    pub(super) fn bits(self) -> u32 {
        match self {
            Element::Integer(bits) | Element::Float(_, bits) | Element::Pointer { bits, .. } => {
                bits
            }
        }
    }
}

impl IrType {
    pub(super) const WORD: IrType = IrType::integer(32);

    pub(super) const fn integer(bits: u32) -> IrType {
        IrType::Scalar(Element::Integer(bits))
    }

    pub(super) fn fixed(lanes: u32, element: Element) -> IrType {
        IrType::Vector {
            lanes,
            scalable: false,
            element,
        }
    }

    pub(super) fn read(text: &str, layout: &Layout) -> IrType {
        let text = text.trim();
        let inside = |open, close| text.strip_prefix(open)?.strip_suffix(close);
        let vector = || {
            let words = inside('<', '>')?;
            let (lanes, element) = words.trim_start_matches("vscale x ").split_once(" x ")?;
            Some(IrType::Vector {
                lanes: lanes.parse().ok()?,
                scalable: words.starts_with("vscale"),
                element: Element::read(element, layout)?,
            })
        };
        let structure = || {
            let fields = inside('{', '}').filter(|fields| !fields.contains(['{', '"']))?;
            let fields = fields.split(',').map(|field| IrType::read(field, layout));
            Some(IrType::Struct(fields.collect()))
        };
        let scalar = Element::read(text, layout).map(IrType::Scalar);
        let known = scalar.or_else(vector).or_else(structure);
        known.unwrap_or_else(|| IrType::Other(text.to_owned()))
    }

    pub(super) fn of_generic(ty: Type, layout: &Layout) -> IrType {
        let element = |element| match element {
            Generic::Scalar(bits) => Element::Integer(bits.max(1)),
            Generic::Pointer(space) => layout.pointer(space),
        };
        match ty.plain() {
            Type::Scalar(bits) => IrType::Scalar(element(Generic::Scalar(bits))),
            Type::Pointer(space) => IrType::Scalar(layout.pointer(space)),
            Type::Vector {
                lanes,
                scalable,
                element: lane,
            } => IrType::Vector {
                lanes: lanes.max(1).into(),
                scalable,
                element: element(lane),
            },
        }
    }

    /// An integer if there is a machine with such integers, and otherwise a vector of words.
    pub(super) fn of_size(bits: u32, scalable: bool) -> IrType {
        match bits {
            _ if bits.is_multiple_of(32) && (scalable || bits > 64) => IrType::Vector {
                lanes: (bits / 32).max(1),
                scalable,
                element: Element::Integer(32),
            },
            _ => IrType::integer(bits.max(1)),
        }
    }

    pub(super) fn element(&self) -> Option<Element> {
        match *self {
            IrType::Scalar(element) | IrType::Vector { element, .. } => Some(element),
            _ => None,
        }
    }

    /// None for a scalar.
    pub(super) fn lanes(&self) -> Option<u32> {
        match *self {
            IrType::Vector { lanes, .. } => Some(lanes),
            _ => None,
        }
    }

    pub(super) fn is_scalable(&self) -> bool {
        matches!(self, IrType::Vector { scalable: true, .. })
    }

    /// The least size, if it is scalable.
    pub(super) fn bits(&self) -> Option<u32> {
        Some(self.element()?.bits() * self.lanes().unwrap_or(1))
    }

    /// As many lanes of another element.
    pub(super) fn of(&self, element: Element) -> IrType {
        match *self {
            IrType::Vector {
                lanes, scalable, ..
            } => IrType::Vector {
                lanes,
                scalable,
                element,
            },
            _ => IrType::Scalar(element),
        }
    }

    pub(super) fn has_pointers(&self) -> bool {
        matches!(self.element(), Some(Element::Pointer { .. }))
    }

    /// With integers of the same size in its lanes.
    pub(super) fn integral(&self) -> Option<IrType> {
        Some(self.of(Element::Integer(self.element()?.bits())))
    }

    pub(super) fn floating(&self) -> Option<IrType> {
        let bits = self.element()?.bits();
        let &(name, _) = FLOATS.iter().find(|float| float.1 == bits)?;
        Some(self.of(Element::Float(name, bits)))
    }
}

impl fmt::Display for IrType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            IrType::Scalar(Element::Integer(bits)) => write!(f, "i{bits}"),
            IrType::Scalar(Element::Float(name, _)) => f.write_str(name),
            IrType::Scalar(Element::Pointer { space: 0, .. }) => f.write_str("ptr"),
            IrType::Scalar(Element::Pointer { space, .. }) => write!(f, "ptr addrspace({space})"),
            IrType::Vector {
                lanes,
                scalable,
                element,
            } => {
                let factor = if *scalable { "vscale x " } else { "" };
                write!(f, "<{factor}{lanes} x {}>", IrType::Scalar(*element))
            }
            IrType::Struct(fields) => {
                let fields = Vec::from_iter(fields.iter().map(IrType::to_string));
                write!(f, "{{ {} }}", fields.join(", "))
            }
            IrType::Other(text) => f.write_str(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_prints_as_it_was_read_and_knows_its_size() {
        let layout = Layout::read("e-p:64:64-p5:32:32-i64:64");
        for (text, bits) in [
            ("i1", Some(1)),
            ("bfloat", Some(16)),
            ("ptr addrspace(5)", Some(32)),
            ("<2 x ptr addrspace(1)>", Some(128)),
            ("<vscale x 4 x float>", Some(128)),
            ("{ <4 x i32>, i1 }", None),
            (
                r#"target("riscv.vector.tuple", <vscale x 8 x i8>, 2)"#,
                None,
            ),
        ] {
            let ty = IrType::read(text, &layout);
            assert_eq!((&*ty.to_string(), ty.bits()), (text, bits));
        }
    }
}
