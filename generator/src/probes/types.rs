//! The IR types that probes compute with.

use std::fmt;

pub(crate) const I8: Ty = Ty::scalar(8, false);
pub(crate) const I16: Ty = Ty::scalar(16, false);
pub(crate) const I32: Ty = Ty::scalar(32, false);
pub(crate) const I64: Ty = Ty::scalar(64, false);
pub(crate) const F16: Ty = Ty::scalar(16, true);
pub(crate) const F32: Ty = Ty::scalar(32, true);
pub(crate) const F64: Ty = Ty::scalar(64, true);

/// The size of a vector in bits, or its least size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    Fixed(u32),
    Scalable(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ty {
    bits: u32,
    float: bool,
    /// The lanes of a vector, and whether it is scalable.
    shape: Option<(u32, bool)>,
}

impl Ty {
    const fn scalar(bits: u32, float: bool) -> Ty {
        Ty {
            bits,
            float,
            shape: None,
        }
    }

    /// An integer or a fixed vector of them, as IR spells it.
    pub(crate) fn read_integer(text: &str) -> Option<Ty> {
        let vector = text
            .strip_prefix('<')
            .and_then(|rest| rest.strip_suffix('>'));
        let (shape, element) = match vector.and_then(|inside| inside.split_once(" x ")) {
            Some((lanes, element)) => (Some((lanes.parse::<u8>().ok()?.into(), false)), element),
            None => (None, text),
        };
        let bits = element.strip_prefix('i')?.parse::<u8>().ok()?;
        Some(Ty {
            shape,
            ..Ty::scalar(bits.into(), false)
        })
    }

    pub(crate) fn vector(self, width: Width) -> Ty {
        let shape = match width {
            Width::Fixed(bits) => (bits / self.bits, false),
            Width::Scalable(bits) => (bits / self.bits, true),
        };
        Ty {
            shape: Some(shape),
            ..self
        }
    }

    pub(crate) fn element(self) -> Ty {
        Ty {
            shape: None,
            ..self
        }
    }

    /// As many lanes of another element.
    pub(crate) fn of(self, element: Ty) -> Ty {
        Ty {
            shape: self.shape,
            ..element
        }
    }

    pub(crate) fn integer(self, bits: u32) -> Ty {
        self.of(Ty::scalar(bits, false))
    }

    /// The result of comparing two.
    pub(crate) fn mask(self) -> Ty {
        self.integer(1)
    }

    /// Of one element.
    pub(crate) fn bits(self) -> u32 {
        self.bits
    }

    pub(crate) fn lanes(self) -> u32 {
        self.shape.map_or(1, |(lanes, _)| lanes)
    }

    pub(crate) fn is_float(self) -> bool {
        self.float
    }

    pub(crate) fn is_vector(self) -> bool {
        self.shape.is_some()
    }

    pub(crate) fn is_scalable(self) -> bool {
        self.shape.is_some_and(|(_, scalable)| scalable)
    }

    /// A constant with `value` in every lane.
    pub(crate) fn splat(self, value: impl fmt::Display) -> String {
        match self.shape {
            Some(_) => format!("splat ({} {value})", self.element()),
            None => value.to_string(),
        }
    }

    /// As the name of an intrinsic spells it.
    pub(crate) fn mangled(self) -> String {
        let element = format!("{}{}", if self.float { 'f' } else { 'i' }, self.bits);
        match self.shape {
            None => element,
            Some((lanes, false)) => format!("v{lanes}{element}"),
            Some((lanes, true)) => format!("nxv{lanes}{element}"),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.shape, self.float, self.bits) {
            (Some((lanes, false)), ..) => write!(f, "<{lanes} x {}>", self.element()),
            (Some((lanes, true)), ..) => write!(f, "<vscale x {lanes} x {}>", self.element()),
            (None, false, bits) => write!(f, "i{bits}"),
            (None, true, 16) => f.write_str("half"),
            (None, true, 32) => f.write_str("float"),
            (None, true, _) => f.write_str("double"),
        }
    }
}
