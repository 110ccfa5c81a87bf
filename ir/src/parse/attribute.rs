//! Attributes. A word is one unless it starts what must come next, so new ones need no row here.

use super::{Parsed, Parser};
use crate::lex::Token;
use crate::{Attribute, Attributes};

const TYPED: &[&str] = &["byval", "byref", "sret", "inalloca", "preallocated"];

impl Parser<'_, '_> {
    pub(super) fn attributes_before_type(&mut self) -> Parsed<Attributes> {
        self.attributes_while(|parser| !parser.is_at_type())
    }

    pub(super) fn attributes_before_value(&mut self) -> Parsed<Attributes> {
        self.attributes_while(|parser| !parser.is_at_constant())
    }

    fn attributes_while(&mut self, goes_on: impl Fn(&Self) -> bool) -> Parsed<Attributes> {
        let mut attributes = Attributes::default();
        while matches!(self.peek(), Some(Token::Word(_) | Token::String(_))) && goes_on(self) {
            self.attribute(&mut attributes)?;
        }
        Ok(attributes)
    }

    /// Those after the arguments of a call, which end with the line.
    pub(super) fn attributes_of_call(&mut self) -> Parsed<Attributes> {
        let mut attributes = Attributes::default();
        while self.rest.first().is_some_and(|next| match next.token {
            Token::Symbol('#', name) => !name.starts_with("dbg_"),
            Token::Word(word) => !next.starts_line && word != "to",
            Token::String(_) => !next.starts_line,
            _ => false,
        }) {
            self.attribute(&mut attributes)?;
        }
        Ok(attributes)
    }

    /// Adds one attribute, or those of a group.
    pub(super) fn attribute(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        if let Some(group) = self.symbol('#') {
            // LLVM takes a group that is not defined for an empty one.
            let tokens = self.definitions.get(&('#', group)).copied();
            return self.within(tokens.unwrap_or_default(), |parser| {
                while !parser.rest.is_empty() && !parser.is_at('}') {
                    parser.attribute(attributes)?;
                }
                Ok(())
            });
        }
        let attribute = if let Some(key) = self.string() {
            let value = self.eat('=').then(|| self.string()).flatten();
            let [key, value] =
                [key, value.unwrap_or_default()].map(|text| text.trim_matches('"').into());
            Attribute::Quoted(key, value)
        } else if let Some(kind) = self.symbol('!') {
            Attribute::Spaced(
                format!("!{kind}").into(),
                self.spelling(Self::metadata)?.into(),
            )
        } else {
            self.keyword()?
        };
        attributes.0.push(attribute);
        Ok(())
    }

    fn keyword(&mut self) -> Parsed<Attribute> {
        let key = self.name()?;
        Ok(match &*key {
            // Only a group has this spelling.
            "alignstack" if self.eat('=') => Attribute::Applied(key, self.name()?),
            "align" | "cc" if !self.is_at('(') => {
                self.eat('=');
                Attribute::Spaced(key, self.name()?)
            }
            "section" | "partition" | "gc" | "code_model" => match self.string() {
                Some(value) => Attribute::Spaced(key, value.into()),
                None => return self.unexpected(),
            },
            "personality" | "prefix" | "prologue" => {
                Attribute::Spaced(key, self.operand()?.to_string().into())
            }
            word if TYPED.contains(&word) && self.eat('(') => {
                let ty = self.ty()?;
                self.expect(')')?;
                Attribute::Typed(key, ty)
            }
            _ if self.is_at('(') => {
                let argument = self.spelling(Self::skip_brackets)?;
                Attribute::Applied(key, argument[1..argument.len() - 1].into())
            }
            _ => Attribute::Word(key),
        })
    }
}
