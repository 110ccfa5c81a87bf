//! The types that operations are tried on.

use mirfuzz_ir::{Format, Type};

use crate::Target;

pub(crate) const USUAL_WIDTHS: [u32; 4] = [8, 16, 32, 64];
/// On both sides of each legal width, and where legalisation splits a value more than once.
pub(crate) const ODD_WIDTHS: [u32; 21] = [
    1, 2, 3, 4, 7, 9, 12, 15, 17, 24, 31, 33, 40, 48, 63, 65, 96, 127, 128, 129, 256,
];
pub(crate) const LANE_COUNTS: [u32; 11] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64];
const ODD_ELEMENTS: [u32; 6] = [1, 2, 4, 7, 24, 128];
const PORTABLE_FLOATS: [Format; 5] = [
    Format::Half,
    Format::BFloat,
    Format::Float,
    Format::Double,
    Format::Fp128,
];
/// Wider vectors take long to split, and split in no other way.
pub(crate) const MOST_BITS: u32 = 1024;
const DOUBLE_DOUBLE: &str = "ppc_fp128";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Integer,
    Float,
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Scalar,
    Fixed,
    Scalable,
}

impl Kind {
    /// That of a scalar, or of the elements of a vector.
    pub(crate) fn of(ty: &Type) -> Option<Kind> {
        match ty.scalar() {
            Type::Int(_) => Some(Kind::Integer),
            Type::Float(_) => Some(Kind::Float),
            Type::Other(name) if &**name == DOUBLE_DOUBLE => Some(Kind::Float),
            Type::Pointer(_) => Some(Kind::Pointer),
            _ => None,
        }
    }

    /// The two types of this kind that every back end is written for.
    pub(crate) fn ordinary(self) -> [Type; 2] {
        match self {
            Kind::Integer => [32, 64].map(Type::Int),
            Kind::Float => [Format::Float, Format::Double].map(Type::Float),
            Kind::Pointer => [Type::POINTER, Type::POINTER],
        }
    }
}

impl Shape {
    pub(crate) const ALL: [Shape; 3] = [Shape::Scalar, Shape::Fixed, Shape::Scalable];

    pub(crate) fn of(ty: &Type) -> Shape {
        match ty {
            Type::Vector {
                is_scalable: true, ..
            } => Shape::Scalable,
            Type::Vector { .. } => Shape::Fixed,
            _ => Shape::Scalar,
        }
    }

    pub(crate) fn with(self, lanes: u32, element: Type) -> Type {
        match self {
            Shape::Scalar => element,
            _ => Type::Vector {
                lanes,
                is_scalable: self == Shape::Scalable,
                element: element.into(),
            },
        }
    }
}

/// One for a scalar.
pub(crate) fn lanes(ty: &Type) -> u32 {
    match ty {
        Type::Vector { lanes, .. } => *lanes,
        _ => 1,
    }
}

/// Of one lane. A pointer counts as the widest that any target has.
pub(crate) fn width(ty: &Type) -> u32 {
    match ty.scalar() {
        Type::Int(width) => *width,
        Type::Float(format) => format.width(),
        Type::Pointer(_) => 64,
        _ => 128,
    }
}

pub(crate) fn bits(ty: &Type) -> u32 {
    lanes(ty).saturating_mul(width(ty))
}

/// As it stands in the name of an overloaded intrinsic.
pub(crate) fn mangled(ty: &Type) -> String {
    match ty {
        Type::Vector {
            lanes,
            is_scalable,
            element,
        } => {
            format!(
                "{}v{lanes}{}",
                if *is_scalable { "nx" } else { "" },
                mangled(element)
            )
        }
        Type::Float(Format::BFloat) => "bf16".to_owned(),
        Type::Float(format) => format!("f{}", format.width()),
        Type::Pointer(space) => format!("p{space}"),
        Type::Other(_) => "ppcf128".to_owned(),
        other => other.to_string(),
    }
}

/// Those that a front end may give to the back end of `target`.
pub(crate) fn floats(target: Target) -> Vec<Type> {
    let own = target.recipe().long_double.map(|name| {
        name.parse()
            .map_or_else(|_| Type::Other(name.into()), Type::Float)
    });
    Vec::from_iter(PORTABLE_FLOATS.map(Type::Float).into_iter().chain(own))
}

/// The types of one sweep. Scalars and vectors that fill a register come twice, since most code that
/// lowers an operation is for those.
pub(crate) fn swept(target: Target) -> Vec<Type> {
    let floats = floats(target);
    let usual = Vec::from_iter(
        USUAL_WIDTHS
            .map(Type::Int)
            .into_iter()
            .chain(floats.iter().filter(|ty| width(ty) <= 64).cloned()),
    );
    let mut all = [
        &usual[..],
        &usual,
        &floats,
        &ODD_WIDTHS.map(Type::Int),
        &[Type::POINTER],
    ]
    .concat();
    for element in &usual {
        all.extend(
            [64, 128, 128, 256, 512]
                .map(|bits| Type::vector(bits / width(element), element.clone())),
        );
        all.extend([1, 3].map(|lanes| Type::vector(lanes, element.clone())));
        let scalable = [1, 2, 128 / width(element), 256 / width(element)];
        all.extend(scalable.map(|lanes| Shape::Scalable.with(lanes, element.clone())));
    }
    for element in ODD_ELEMENTS
        .map(Type::Int)
        .into_iter()
        .chain([Type::Float(Format::Fp128), Type::POINTER])
    {
        all.extend([2, 4].map(|lanes| Type::vector(lanes, element.clone())));
    }
    let others = [
        (1, 1),
        (3, 1),
        (8, 1),
        (16, 1),
        (32, 1),
        (64, 1),
        (8, 4),
        (2, 8),
        (4, 8),
        (7, 8),
        (2, 16),
        (6, 16),
        (5, 32),
    ];
    all.extend(others.map(|(lanes, width)| Type::vector(lanes, Type::Int(width))));
    all.extend([1, 4, 16].map(|lanes| Shape::Scalable.with(lanes, Type::BOOL)));
    all
}
