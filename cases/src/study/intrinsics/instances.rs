//! The types to try in the slots of an overloaded intrinsic.
//!
//! All tuples of legal types are far too many. One type leads, and each further slot takes a
//! relative of it, such as its element or a vector of narrower lanes.

use std::fmt;

/// Beyond this, relatives get far-fetched.
const MOST_SHAPES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Element {
    Integer,
    Float,
    BrainFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ty {
    element: Element,
    bits: u32,
    /// None for a scalar.
    lanes: Option<u32>,
    scalable: bool,
}

/// Types that an intrinsic tends to take all of, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Class(Element, bool, bool, bool);

/// Which relative each slot has.
pub(super) type Shape = Vec<usize>;

impl Ty {
    /// From LLVM's name, such as `nxv4f32`.
    pub(super) fn named(name: &str) -> Option<Ty> {
        let (scalable, rest) = name
            .strip_prefix("nx")
            .map_or((false, name), |rest| (true, rest));
        let (lanes, rest) = match rest.strip_prefix('v') {
            Some(rest) => {
                let (lanes, rest) = rest.split_at(rest.find(char::is_alphabetic)?);
                (Some(lanes.parse().ok()?), rest)
            }
            None => (None, rest),
        };
        let (element, bits) = match rest {
            "bf16" => (Element::BrainFloat, 16),
            "f16" | "f32" | "f64" => (Element::Float, rest[1..].parse().ok()?),
            _ => (Element::Integer, rest.strip_prefix('i')?.parse().ok()?),
        };
        Some(Ty {
            element,
            bits,
            lanes,
            scalable,
        })
    }

    pub(super) fn is_scalable(self) -> bool {
        self.scalable
    }

    pub(super) fn class(self) -> Class {
        Class(
            self.element,
            self.bits == 1,
            self.lanes.is_some(),
            self.scalable,
        )
    }

    fn integer(self, bits: u32) -> Ty {
        Ty {
            element: Element::Integer,
            bits,
            ..self
        }
    }

    fn scalar(self) -> Ty {
        Ty {
            lanes: None,
            scalable: false,
            ..self
        }
    }

    /// Of the same size, with lanes that are `factor` times narrower.
    fn subdivided(self, factor: u32) -> Ty {
        Ty {
            bits: self.bits / factor,
            lanes: self.lanes.map(|lanes| lanes * factor),
            ..self
        }
    }

    /// The likeliest first.
    fn relatives(self, word: u32) -> [Ty; 12] {
        let (half, float) = (
            self.bits / 2,
            Ty {
                element: Element::Float,
                ..self
            },
        );
        let scalar = self.scalar();
        [
            self,
            scalar.integer(word),
            scalar,
            self.integer(self.bits),
            float,
            Ty { bits: half, ..self },
            self.subdivided(2),
            self.subdivided(4),
            scalar.integer(32),
            Ty {
                bits: self.bits * 2,
                ..self
            },
            self.integer(1),
            // What a reduction reads.
            Ty {
                lanes: Some(128 / self.bits),
                scalable: false,
                ..self
            },
        ]
    }

    fn fits(self, slot: char) -> bool {
        match slot {
            'i' => self.element == Element::Integer,
            'f' => self.element != Element::Integer,
            'v' => self.lanes.is_some(),
            _ => true,
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.element, self.bits) {
            (Some(lanes), ..) if self.scalable => {
                write!(f, "<vscale x {lanes} x {}>", self.scalar())
            }
            (Some(lanes), ..) => write!(f, "<{lanes} x {}>", self.scalar()),
            (None, Element::Integer, bits) => write!(f, "i{bits}"),
            (None, Element::BrainFloat, _) => f.write_str("bfloat"),
            (None, Element::Float, 16) => f.write_str("half"),
            (None, Element::Float, 32) => f.write_str("float"),
            (None, Element::Float, _) => f.write_str("double"),
        }
    }
}

/// The legal types of one subtarget.
pub(super) struct Types<'a> {
    pub(super) legal: Vec<Ty>,
    pub(super) pointers: &'a [&'a str],
}

impl Types<'_> {
    /// A few of each class, which tell whether the others are worth trying: lanes of 32 bits, and
    /// the narrowest and the widest integers, which some intrinsics are for alone.
    pub(super) fn is_sample(&self, ty: Ty) -> bool {
        let peers = || {
            self.legal
                .iter()
                .filter(|other| other.class() == ty.class())
        };
        let from_usual = |other: &&Ty| (other.bits * other.lanes.unwrap_or(1)).abs_diff(128);
        let first_with = |bits| {
            peers()
                .filter(|other| other.bits == bits)
                .min_by_key(from_usual)
        };
        let nearest = peers()
            .map(|other| other.bits)
            .min_by_key(|bits| bits.abs_diff(32));
        let narrowest = (ty.element == Element::Integer && ty.lanes.is_some()).then_some(8);
        let widest = (ty.element == Element::Integer).then_some(64);
        [nearest, narrowest, widest]
            .into_iter()
            .flatten()
            .any(|bits| first_with(bits) == Some(&ty))
    }

    /// The ways to fill `slots` around `lead`, which goes in the first that can take it.
    pub(super) fn instances(&self, slots: &str, lead: Ty) -> Vec<(Shape, Vec<String>)> {
        let leading = slots
            .chars()
            .position(|slot| slot != 'p' && lead.fits(slot));
        if leading.is_none()
            && (slots.chars().any(|slot| slot != 'p') || Some(&lead) != self.legal.first())
        {
            return Vec::new();
        }
        let scalars = self
            .legal
            .iter()
            .filter(|ty| ty.lanes.is_none() && ty.element == Element::Integer);
        let word = scalars
            .map(|ty| ty.bits)
            .filter(|&bits| bits <= 64)
            .max()
            .unwrap_or(32);
        let mut instances = vec![(Shape::new(), Vec::new())];
        for (index, slot) in slots.chars().enumerate() {
            let mut options: Vec<(usize, String)> = match slot {
                'p' => self
                    .pointers
                    .iter()
                    .map(|&pointer| pointer.to_owned())
                    .enumerate()
                    .collect(),
                _ if Some(index) == leading => vec![(0, lead.to_string())],
                _ => {
                    let relatives = lead.relatives(word).into_iter().enumerate();
                    // A scalar that is not legal is promoted.
                    let is_usable =
                        |ty: Ty| self.legal.contains(&ty) || ty == lead.scalar() && ty.bits > 1;
                    let usable = relatives.filter(|&(_, ty)| ty.fits(slot) && is_usable(ty));
                    usable.map(|(kind, ty)| (kind, ty.to_string())).collect()
                }
            };
            let mut seen = std::collections::HashSet::new();
            options.retain(|(_, ty)| seen.insert(ty.clone()));
            let extend = |(shape, types): &(Shape, Vec<String>), (kind, ty): &(usize, String)| {
                (
                    [&shape[..], &[*kind]].concat(),
                    [&types[..], std::slice::from_ref(ty)].concat(),
                )
            };
            instances = instances
                .iter()
                .flat_map(|one| options.iter().map(|option| extend(one, option)))
                .collect();
            instances.sort_by_key(|(shape, _)| shape.iter().sum::<usize>());
            instances.truncate(MOST_SHAPES);
        }
        instances
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn instances(slots: &str, lead: &str) -> Vec<String> {
        let names = ["i32", "i64", "v4i32", "v16i8", "nxv4f32"];
        let legal = names.into_iter().filter_map(Ty::named).collect();
        let types = Types {
            legal,
            pointers: &["ptr"],
        };
        let instances = types.instances(slots, Ty::named(lead).unwrap());
        instances
            .iter()
            .map(|(_, types)| types.join(", "))
            .collect()
    }

    #[test]
    fn further_slots_take_legal_relatives() {
        assert_eq!(
            instances("vvp", "v4i32"),
            ["<4 x i32>, <4 x i32>, ptr", "<4 x i32>, <16 x i8>, ptr"]
        );
        assert_eq!(instances("f", "nxv4f32"), ["<vscale x 4 x float>"]);
        assert_eq!(instances("f", "v4i32"), [""; 0]);
    }

    #[test]
    fn one_that_is_not_overloaded_has_one_instance() {
        assert_eq!(instances("", "i32"), [""]);
        assert_eq!(instances("", "i64"), [""; 0]);
    }
}
