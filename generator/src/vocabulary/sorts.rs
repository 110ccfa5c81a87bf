//! The kinds of value in a vocabulary, and which can stand for which.

use mirfuzz_mir::target::{Class, Description, Id};
use mirfuzz_mir::{Name, Register, RegisterOperand, Type, VirtualRegister};

/// A register class, or a type of generic MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sort(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Exactly,
    /// The classes overlap, so a `COPY` is sure to be legal.
    ByCopy,
    Not,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Class(Id<Class>, Name),
    Generic(Type),
}

#[derive(Debug, Default)]
pub(crate) struct Sorts {
    kinds: Vec<Kind>,
    /// By the sort at hand, and then by the sort that is wanted.
    fits: Vec<Vec<Fit>>,
    /// How the names of the classes start that never become sorts.
    confined: &'static [&'static str],
}

impl Sorts {
    pub(super) fn without(confined: &'static [&'static str]) -> Sorts {
        Sorts {
            confined,
            ..Sorts::default()
        }
    }

    /// None for what the generator cannot make at will, such as a generic register with a class.
    pub(super) fn of(&mut self, register: &VirtualRegister, target: &Description) -> Option<Sort> {
        match (register.class.as_deref(), register.ty) {
            (None | Some("_"), Some(ty)) => Some(self.intern(Kind::Generic(ty), target)),
            (Some(class), None) => self.of_class(target.classes.id(class)?, target),
            _ => None,
        }
    }

    pub(super) fn of_class(&mut self, id: Id<Class>, target: &Description) -> Option<Sort> {
        let class = &target.classes[id];
        let is_confined = self
            .confined
            .iter()
            .any(|start| class.name.starts_with(start));
        (class.allocatable && !is_confined)
            .then(|| self.intern(Kind::Class(id, class.name.clone()), target))
    }

    fn intern(&mut self, kind: Kind, target: &Description) -> Sort {
        if let Some(index) = self.kinds.iter().position(|known| *known == kind) {
            return Sort(index);
        }
        for (row, known) in self.fits.iter_mut().zip(&self.kinds) {
            row.push(fit(known, &kind, target));
        }
        self.kinds.push(kind.clone());
        self.fits.push(
            self.kinds
                .iter()
                .map(|wanted| fit(&kind, wanted, target))
                .collect(),
        );
        Sort(self.kinds.len() - 1)
    }

    pub(crate) fn fit(&self, have: Sort, want: Sort) -> Fit {
        self.fits[have.0][want.0]
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Sort> + use<> {
        (0..self.kinds.len()).map(Sort)
    }

    pub(crate) fn class(&self, sort: Sort) -> Option<&Name> {
        match &self.kinds[sort.0] {
            Kind::Class(_, name) => Some(name),
            Kind::Generic(_) => None,
        }
    }

    pub(crate) fn ty(&self, sort: Sort) -> Option<Type> {
        match self.kinds[sort.0] {
            Kind::Class(..) => None,
            Kind::Generic(ty) => Some(ty),
        }
    }

    pub(crate) fn definition(&self, sort: Sort, register: u32) -> RegisterOperand {
        let operand = RegisterOperand::def(Register::Virtual(register));
        match &self.kinds[sort.0] {
            Kind::Class(_, name) => operand.with_class(name.clone()),
            Kind::Generic(ty) => operand.with_class("_").with_type(*ty),
        }
    }
}

fn fit(have: &Kind, want: &Kind, target: &Description) -> Fit {
    match (have, want) {
        _ if have == want => Fit::Exactly,
        (&Kind::Class(have, _), &Kind::Class(want, _))
            if target.classes[have].bits == target.classes[want].bits =>
        {
            if target.classes[want].has_subclass(have) {
                Fit::Exactly
            } else if target.common_subclass(have, want).is_some() {
                Fit::ByCopy
            } else {
                Fit::Not
            }
        }
        _ => Fit::Not,
    }
}
