//! Where values lie in memory, as a module's `target datalayout` says.

use crate::Type;

/// Alignments are in bytes, and the widths that they are listed under in bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub is_big_endian: bool,
    /// How many times its least size a scalable vector has.
    pub vscale: u32,
    /// The width of the widest integer register, if the layout lists one.
    pub register_width: Option<u32>,
    /// The address space, the width and the alignment.
    pointers: Vec<(u32, u32, u64)>,
    /// The letter `i`, `f` or `v`, the width and the alignment. A later one counts.
    alignments: Vec<(char, u32, u64)>,
    least_aggregate_alignment: u64,
}

impl Default for Layout {
    fn default() -> Layout {
        Layout::parse("")
    }
}

impl Layout {
    /// What does not bear on the place of a value is passed over.
    pub fn parse(text: &str) -> Layout {
        const DEFAULT: &str =
            "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32-f16:16-f32:32-f64:64-f128:128";
        let mut layout = Layout {
            is_big_endian: false,
            vscale: 1,
            register_width: None,
            pointers: Vec::new(),
            alignments: Vec::new(),
            least_aggregate_alignment: 1,
        };
        for entry in DEFAULT.split('-').chain(text.split('-')) {
            let mut letters = entry.chars();
            let letter = letters.next().unwrap_or_default();
            let number = |text: &str| {
                if text.is_empty() {
                    Some(0)
                } else {
                    text.parse::<u32>().ok()
                }
            };
            let numbers: Option<Vec<u32>> = letters.as_str().split(':').map(number).collect();
            let bytes = |bits: u32| u64::from(bits / 8).max(1);
            match (letter, &numbers.unwrap_or_default()[..]) {
                ('E', _) => layout.is_big_endian = true,
                ('p', &[space, width @ (1..), align, ..]) => {
                    layout.pointers.push((space, width, bytes(align)))
                }
                ('i' | 'f' | 'v', &[width, align, ..]) => {
                    layout.alignments.push((letter, width, bytes(align)))
                }
                ('a', &[_, align, ..]) => layout.least_aggregate_alignment = bytes(align),
                ('n', widths @ [_, ..]) => layout.register_width = widths.iter().max().copied(),
                _ => {}
            }
        }
        layout
    }

    fn pointer(&self, space: u32) -> (u32, u64) {
        let of = |space| self.pointers.iter().rfind(|pointer| pointer.0 == space);
        let pointer = of(space).or(of(0)).unwrap_or(&self.pointers[0]);
        (pointer.1, pointer.2)
    }

    pub fn pointer_width(&self) -> u32 {
        self.pointer(0).0
    }

    /// The bits of a scalar, or of one lane of a vector. Other types have none.
    pub fn width(&self, ty: &Type) -> u32 {
        match ty.scalar() {
            Type::Int(width) => *width,
            Type::Float(format) => format.width(),
            Type::Pointer(space) => self.pointer(*space).0,
            _ => 0,
        }
    }

    /// The number of scalars in a value.
    pub fn lanes(&self, ty: &Type) -> u64 {
        match ty {
            Type::Int(_) | Type::Float(_) | Type::Pointer(_) => 1,
            Type::Vector {
                lanes, is_scalable, ..
            } => u64::from(*lanes) * u64::from(if *is_scalable { self.vscale } else { 1 }),
            Type::Array(length, element) => length.saturating_mul(self.lanes(element)),
            Type::Struct { fields, .. } => fields
                .iter()
                .fold(0, |sum, field| sum.saturating_add(self.lanes(field))),
            _ => 0,
        }
    }

    /// The type of each scalar in a value.
    pub fn lane_types<'a>(&self, ty: &'a Type) -> Vec<&'a Type> {
        match ty {
            Type::Array(length, element) => self.lane_types(element).repeat(*length as usize),
            Type::Struct { fields, .. } => fields
                .iter()
                .flat_map(|field| self.lane_types(field))
                .collect(),
            _ => vec![ty.scalar(); self.lanes(ty) as usize],
        }
    }

    /// The bytes that a store may write.
    pub fn store_size(&self, ty: &Type) -> u64 {
        match ty {
            Type::Array(length, element) => length.saturating_mul(self.size(element)),
            Type::Struct { fields, .. } => {
                aligned(self.offset(ty, fields.len() as u64), self.alignment(ty))
            }
            _ => self
                .lanes(ty)
                .saturating_mul(self.width(ty).into())
                .div_ceil(8),
        }
    }

    /// The distance between the elements of an array.
    pub fn size(&self, ty: &Type) -> u64 {
        match ty {
            Type::Vector {
                lanes,
                is_scalable: true,
                element,
            } => self.size(&Type::vector(*lanes, Type::clone(element))) * u64::from(self.vscale),
            _ => aligned(self.store_size(ty), self.alignment(ty)),
        }
    }

    /// What the ABI asks for.
    pub fn alignment(&self, ty: &Type) -> u64 {
        let of_kind = |letter| {
            self.alignments
                .iter()
                .rev()
                .filter(move |entry| entry.0 == letter)
        };
        let listed = |letter, width: u64| {
            let entry = of_kind(letter).find(|entry| u64::from(entry.1) == width);
            entry.map_or(width.div_ceil(8).next_power_of_two(), |entry| entry.2)
        };
        match ty {
            // That of the next wider integer, or else of the widest.
            Type::Int(width) => of_kind('i')
                .min_by_key(|entry| (entry.1 < *width, entry.1.abs_diff(*width)))
                .map_or(1, |entry| entry.2),
            Type::Float(format) => listed('f', format.width().into()),
            Type::Pointer(space) => self.pointer(*space).1,
            Type::Vector { lanes, .. } => {
                listed('v', u64::from(*lanes) * u64::from(self.width(ty)))
            }
            Type::Array(_, element) => self.alignment(element),
            Type::Struct {
                fields,
                is_packed: false,
            } => {
                let each = fields.iter().map(|field| self.alignment(field));
                each.fold(self.least_aggregate_alignment, u64::max)
            }
            _ => 1,
        }
    }

    /// Where a field or an element starts. One past the last field is where that ends.
    pub fn offset(&self, ty: &Type, index: u64) -> u64 {
        let Type::Struct { fields, is_packed } = ty else {
            return ty
                .member(0)
                .map_or(0, |element| index.saturating_mul(self.size(element)));
        };
        let start = |end, field| {
            if *is_packed {
                end
            } else {
                aligned(end, self.alignment(field))
            }
        };
        let before = fields.iter().take(index as usize);
        let end = before.fold(0, |end, field| {
            start(end, field).saturating_add(self.size(field))
        });
        ty.member(index).map_or(end, |field| start(end, field))
    }
}

fn aligned(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}
