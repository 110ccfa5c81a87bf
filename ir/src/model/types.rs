use std::sync::Arc;

use crate::{Format, Name};

/// A named structure is known by its fields alone, which is all that a back end sees of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Label,
    Metadata,
    Int(u32),
    Float(Format),
    /// With its address space.
    Pointer(u32),
    Vector {
        /// For a scalable vector, at a `vscale` of 1.
        lanes: u32,
        is_scalable: bool,
        element: Arc<Type>,
    },
    Array(u64, Arc<Type>),
    Struct {
        fields: Arc<[Type]>,
        is_packed: bool,
    },
    /// Such as `token`, `ppc_fp128`, `target("name")` or an opaque structure, as it is written.
    Other(Name),
}

impl Type {
    pub const BOOL: Type = Type::Int(1);
    pub const POINTER: Type = Type::Pointer(0);

    pub fn vector(lanes: u32, element: Type) -> Type {
        Type::Vector {
            lanes,
            is_scalable: false,
            element: element.into(),
        }
    }

    pub fn structure(fields: impl IntoIterator<Item = Type>) -> Type {
        Type::Struct {
            fields: fields.into_iter().collect(),
            is_packed: false,
        }
    }

    pub fn is_vector(&self) -> bool {
        matches!(self, Type::Vector { .. })
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar(&self) -> &Type {
        match self {
            Type::Vector { element, .. } => element,
            other => other,
        }
    }

    /// The same shape with another [scalar](Type::scalar).
    #[must_use]
    pub fn with_scalar(&self, scalar: Type) -> Type {
        match *self {
            Type::Vector {
                lanes, is_scalable, ..
            } => Type::Vector {
                lanes,
                is_scalable,
                element: scalar.into(),
            },
            _ => scalar,
        }
    }

    /// The format of a floating-point number, or of a vector of them.
    pub fn format(&self) -> Option<Format> {
        match self.scalar() {
            Type::Float(format) => Some(*format),
            _ => None,
        }
    }

    /// The type of a field or an element.
    pub fn member(&self, index: u64) -> Option<&Type> {
        match self {
            Type::Vector { element, .. } | Type::Array(_, element) => Some(element),
            Type::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?),
            _ => None,
        }
    }

    /// Whether `test` holds of this type or of one within it.
    pub fn any(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::Vector { element, .. } | Type::Array(_, element) => element.any(test),
                Type::Struct { fields, .. } => fields.iter().any(|field| field.any(test)),
                _ => false,
            }
    }

    pub fn is_scalable(&self) -> bool {
        self.any(&|part| {
            matches!(
                part,
                Type::Vector {
                    is_scalable: true,
                    ..
                }
            )
        })
    }
}
