//! Gathers each virtual register's class, bank and type from wherever the text gives them.

use mirfuzz_mir::{Register, RegisterDeclaration, RegisterOperand};

use super::{Loader, Result, refuse};
use crate::code::{Constraint, Virtual};
use crate::error::Place;

impl Loader<'_> {
    /// The index of the virtual register `name`, which is added on its first mention.
    pub(super) fn mention(&mut self, name: &Register, place: &Place) -> usize {
        *self.virtual_indices.entry(name.clone()).or_insert_with(|| {
            let (name, first_mention) = (name.clone(), place.clone());
            self.virtuals.push(Virtual {
                name,
                constraint: None,
                ty: None,
                defs: 0,
                first_mention,
            });
            self.virtuals.len() - 1
        })
    }

    fn constraint_named(&self, name: &str) -> Option<Constraint> {
        if name == "_" {
            return Some(Constraint::Generic(None));
        }
        let bank = || Some(Constraint::Generic(Some(self.target.banks.id(name)?)));
        self.target
            .classes
            .id(name)
            .map(Constraint::Class)
            .or_else(bank)
    }

    pub(super) fn declare(&mut self, row: &RegisterDeclaration) -> Result {
        let (class, place) = (&row.class, Place::from(row.position));
        let Some(constraint) = self.constraint_named(class) else {
            return refuse(
                place.at_text(&**class),
                format!("use of undefined register class or register bank '{class}'"),
            );
        };
        let has_hint = row
            .other
            .get("preferred-register")
            .is_some_and(|hint| !hint.is_empty());
        if has_hint && matches!(constraint, Constraint::Generic(_)) {
            return refuse(
                place.at_text(&**class),
                "preferred register can only be set for normal vregs",
            );
        }
        let index = self.mention(&Register::Virtual(row.id), &place);
        self.virtuals[index].constraint = Some(constraint);
        Ok(())
    }

    /// Takes in what `operand` says of its virtual register, and gives the register's index.
    pub(super) fn virtual_operand(
        &mut self,
        operand: &RegisterOperand,
        place: &Place,
    ) -> Result<usize> {
        let index = self.mention(&operand.register, place);
        if let Some(name) = &operand.class {
            let Some(written) = self.constraint_named(name) else {
                return refuse(
                    place.at_text(&**name),
                    "expected '_', register class, or register bank name",
                );
            };
            let known = *self.virtuals[index].constraint.get_or_insert(written);
            if known != written {
                return refuse(place.at_text(&**name), self.conflict(known, written));
            }
        }
        let register = &mut self.virtuals[index];
        register.defs += usize::from(operand.is_def());
        match operand.ty.map(|ty| self.layout.sized(ty)) {
            Some(ty) if *register.ty.get_or_insert(ty) != ty => refuse(
                place.clone(),
                "inconsistent type for generic virtual register",
            ),
            None if operand.is_def()
                && matches!(register.constraint, Some(Constraint::Generic(_))) =>
            {
                refuse(place.clone(), "generic virtual registers must have a type")
            }
            _ => Ok(index),
        }
    }

    fn conflict(&self, known: Constraint, written: Constraint) -> String {
        use Constraint::{Class, Generic};
        match (known, written) {
            (Class(known), Class(_)) => format!(
                "conflicting register classes, previously: {}",
                self.target.classes[known].name
            ),
            (Generic(_), Class(_)) => "register class specification on generic register".to_owned(),
            (Class(_), Generic(_)) => "register bank specification on normal register".to_owned(),
            (Generic(_), Generic(_)) => "conflicting generic register banks".to_owned(),
        }
    }

    /// Once all operands are read, each register must have a bank or a class to be allocated from.
    pub(super) fn require_constraints(&self) -> Result {
        for register in &self.virtuals {
            let complaint = match register.constraint {
                None => "Cannot determine class/bank of".to_owned(),
                Some(Constraint::Class(class)) if !self.target.classes[class].allocatable => {
                    format!(
                        "Cannot use non-allocatable class '{}' for",
                        self.target.classes[class].name
                    )
                }
                Some(_) => continue,
            };
            let (name, function) = (register.name.to_string(), &self.function.name);
            let message = format!(
                "{complaint} virtual register {} in function '{function}'",
                &name[1..]
            );
            return refuse(register.first_mention.clone(), message);
        }
        Ok(())
    }
}
