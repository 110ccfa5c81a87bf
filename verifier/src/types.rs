//! Generic types with their sizes, which for pointers come from the data layout.

use std::fmt;

use mirfuzz_mir::target::{Class, Description};
use mirfuzz_mir::{Element, ScalarPrefix, Type};

const DEFAULT_POINTER_BITS: u64 = 64;

/// A number of bits, bytes or lanes, which may be a multiple of `vscale`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    pub(crate) least: u64,
    pub(crate) scalable: bool,
}

impl Size {
    pub(crate) fn fixed(least: u64) -> Size {
        Size {
            least,
            scalable: false,
        }
    }

    pub(crate) fn of_class(class: &Class) -> Size {
        Size {
            least: class.bits.into(),
            scalable: class.scalable,
        }
    }

    pub(crate) fn times(self, count: usize) -> Size {
        Size {
            least: self.least.saturating_mul(count as u64),
            ..self
        }
    }

    /// From bits, rounded up.
    pub(crate) fn in_bytes(self) -> Size {
        Size {
            least: self.least.div_ceil(u8::BITS.into()),
            ..self
        }
    }

    /// Whether it is the larger, whatever `vscale` is.
    pub(crate) fn exceeds(self, other: Size) -> bool {
        self.reaches(other) && self.least > other.least
    }

    /// Whether it is at least as large, whatever `vscale` is.
    pub(crate) fn reaches(self, other: Size) -> bool {
        (self.scalable || !other.scalable) && self.least >= other.least
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            if self.scalable { "vscale x " } else { "" },
            self.least
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ty {
    /// With `s` for any prefix.
    pub(crate) written: Type,
    prefix: ScalarPrefix,
    /// Of the type itself, if it is no vector.
    pub(crate) element_bits: u64,
}

/// As in LLVM, `s32` equals both `i32` and `f32`.
impl PartialEq for Ty {
    fn eq(&self, other: &Ty) -> bool {
        let prefixes = [self.prefix, other.prefix];
        self.written == other.written
            && (self.prefix == other.prefix || prefixes.contains(&ScalarPrefix::ANY))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.written.to_string();
        match text.rsplit_once('s').filter(|_| !self.holds_pointers()) {
            Some((before, after)) => write!(f, "{before}{}{after}", self.prefix),
            None => f.write_str(&text),
        }
    }
}

impl Ty {
    pub(crate) fn is_identical_to(self, other: Ty) -> bool {
        (self.written, self.prefix) == (other.written, other.prefix)
    }

    /// `None` unless it is a vector.
    pub(crate) fn lanes(self) -> Option<Size> {
        match self.written {
            Type::Vector {
                lanes, scalable, ..
            } => Some(Size {
                least: lanes.into(),
                scalable,
            }),
            _ => None,
        }
    }

    /// The type itself, if it is no vector.
    pub(crate) fn element(self) -> Ty {
        match self.written {
            Type::Vector { element, .. } => Ty {
                written: element.into(),
                ..self
            },
            _ => self,
        }
    }

    /// In bits.
    pub(crate) fn size(self) -> Size {
        self.lanes()
            .unwrap_or(Size::fixed(1))
            .times(self.element_bits as usize)
    }

    pub(crate) fn is_scalar(self) -> bool {
        matches!(self.written, Type::Scalar(_))
    }

    pub(crate) fn is_pointer(self) -> bool {
        matches!(self.written, Type::Pointer(_))
    }

    pub(crate) fn is_vector(self) -> bool {
        self.lanes().is_some()
    }

    pub(crate) fn is_scalable(self) -> bool {
        self.size().scalable
    }

    /// Of a pointer, or of a vector of pointers.
    pub(crate) fn address_space(self) -> Option<u32> {
        match self.element().written {
            Type::Pointer(space) => Some(space),
            _ => None,
        }
    }

    pub(crate) fn holds_pointers(self) -> bool {
        self.address_space().is_some()
    }
}

/// What a target makes of the types that are written.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a>(pub(crate) &'a Description);

impl Layout<'_> {
    pub(crate) fn sized(self, written: Type) -> Ty {
        let prefix = written.scalar_prefix().filter(|_| self.0.typed_scalars);
        let written = written.plain();
        let element_bits = match written {
            Type::Scalar(bits)
            | Type::Vector {
                element: Element::Scalar(bits),
                ..
            } => bits.into(),
            Type::Pointer(space)
            | Type::Vector {
                element: Element::Pointer(space),
                ..
            } => self.pointer(space).0,
        };
        Ty {
            written,
            prefix: prefix.unwrap_or(ScalarPrefix::ANY),
            element_bits,
        }
    }

    /// The size of an offset from a pointer.
    pub(crate) fn index_bits(self, space: u32) -> u64 {
        self.pointer(space).1
    }

    /// The size and the index size in `pSPACE:size:abi:preferred:index`. A space that is not
    /// listed is like space 0.
    fn pointer(self, space: u32) -> (u64, u64) {
        let listed = |space: u32| {
            self.0.data_layout.split('-').find_map(|specification| {
                let mut fields = specification.strip_prefix('p')?.split(':');
                let number = fields.next()?.trim_start_matches(char::is_alphabetic);
                let bits = fields.next()?.parse().ok()?;
                let index_bits = fields.nth(2).and_then(|field| field.parse().ok());
                (number.parse().unwrap_or(0) == space).then_some((bits, index_bits.unwrap_or(bits)))
            })
        };
        listed(space)
            .or_else(|| listed(0))
            .unwrap_or((DEFAULT_POINTER_BITS, DEFAULT_POINTER_BITS))
    }
}
