//! Types and values.

use num_bigint::BigInt;

use super::{Parsed, Parser};
use crate::lex::{self, Token};
use crate::{BinaryOp, CastOp, Format, Int, Operand, Type, Value};

/// LLVM's own limit.
const MOST_BITS: u32 = 1 << 23;
const OTHER_TYPES: &[&str] = &["token", "ppc_fp128", "x86_mmx", "x86_amx", "target"];
const EXPRESSIONS: &[&str] = &[
    "getelementptr",
    "extractelement",
    "insertelement",
    "shufflevector",
];
const OTHER_CONSTANTS: &[&str] = &[
    "true",
    "false",
    "null",
    "zeroinitializer",
    "undef",
    "poison",
    "none",
    "splat",
    "c",
    "asm",
    "blockaddress",
    "ptrauth",
    "dso_local_equivalent",
    "no_cfi",
];

fn width_in(word: &str, letter: char) -> Option<u32> {
    let width = word.strip_prefix(letter)?.parse().ok();
    width.filter(|width| (1..=MOST_BITS).contains(width))
}

fn simple_type(word: &str) -> Option<Type> {
    Some(match word {
        "void" => Type::Void,
        "label" => Type::Label,
        "metadata" => Type::Metadata,
        "ptr" => Type::POINTER,
        _ if OTHER_TYPES.contains(&word) || width_in(word, 'b').is_some() => {
            Type::Other(word.into())
        }
        _ => match width_in(word, 'i') {
            Some(width) => Type::Int(width),
            None => Type::Float(word.parse().ok()?),
        },
    })
}

fn is_expression(word: &str) -> bool {
    EXPRESSIONS.contains(&word)
        || word.parse::<CastOp>().is_ok()
        || word.parse::<BinaryOp>().is_ok()
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c))
        || word.get(1..3) == Some("0x")
}

fn integer(word: &str, width: u32) -> Option<Int> {
    match word.split_once("0x") {
        Some((sign, digits)) => {
            let magnitude = BigInt::parse_bytes(digits.as_bytes(), 16)?;
            let own = Int::wrapping(magnitude.bits().max(1) as u32, magnitude);
            Some(own.resized(width, sign == "s"))
        }
        None => Some(Int::wrapping(width, word.parse::<BigInt>().ok()?)),
    }
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn is_at_type(&self) -> bool {
        matches!(self.peek(), Some(Token::Word(word)) if simple_type(word).is_some())
    }

    pub(super) fn is_at_constant(&self) -> bool {
        matches!(self.peek(), Some(Token::Word(word))
            if is_number(word) || OTHER_CONSTANTS.contains(&word) || is_expression(word))
    }

    pub(super) fn address_space(&mut self) -> Parsed<u32> {
        if !self.eat_word("addrspace") {
            return Ok(0);
        }
        self.expect('(')?;
        let space = self.word()?;
        self.expect(')').map(|()| space)
    }

    /// LLVM still reads the typed pointers of old, as `ptr`.
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let mut ty = self.nested(Self::pointee)?;
        loop {
            let before = self.rest;
            let _ = self.is_at('(').then(|| self.skip_brackets());
            match self.address_space() {
                Ok(space) if self.eat('*') => ty = Type::Pointer(space),
                _ => {
                    self.rest = before;
                    return Ok(ty);
                }
            }
        }
    }

    fn pointee(&mut self) -> Parsed<Type> {
        let start = self.rest;
        let token = self.peek();
        self.skip(1);
        Ok(match token {
            Some(Token::Word("ptr")) => Type::Pointer(self.address_space()?),
            Some(Token::Word("target")) => {
                Type::Other(format!("target{}", self.spelling(Self::skip_brackets)?).into())
            }
            Some(Token::Word(word)) if let Some(ty) = simple_type(word) => ty,
            // A structure may hold a pointer to itself.
            Some(Token::Symbol('%', _)) if self.is_at('*') => Type::Void,
            Some(Token::Symbol('%', name)) => self.named_type(name)?,
            Some(Token::Mark('{')) => Type::structure(self.list('}', Self::ty)?),
            Some(Token::Mark('<')) if self.eat('{') => {
                let fields = self.list('}', Self::ty)?.into();
                self.expect('>')?;
                Type::Struct {
                    fields,
                    is_packed: true,
                }
            }
            Some(Token::Mark('<')) => {
                let is_scalable = self.eat_word("vscale") && self.eat_word("x");
                let (lanes, element) = (self.word()?, self.element('>')?.into());
                Type::Vector {
                    lanes,
                    is_scalable,
                    element,
                }
            }
            Some(Token::Mark('[')) => Type::Array(self.word()?, self.element(']')?.into()),
            _ => {
                self.rest = start;
                return self.unexpected();
            }
        })
    }

    fn element(&mut self, close: char) -> Parsed<Type> {
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(close).map(|()| element)
    }

    fn named_type(&mut self, name: &'a str) -> Parsed<Type> {
        if let Some(known) = self.types.get(name) {
            return Ok(known.clone());
        }
        let tokens = self.definitions.get(&('%', name));
        let tokens = *tokens.ok_or_else(|| format!("the type %{name} is not defined"))?;
        let ty = self.within(tokens, |parser| match parser.eat_word("opaque") {
            true => Ok(Type::Other(format!("%{name}").into())),
            false => parser.ty(),
        })?;
        self.types.insert(name, ty.clone());
        Ok(ty)
    }

    pub(super) fn operand(&mut self) -> Parsed<Operand> {
        let ty = self.ty()?;
        self.operand_of(&ty)
    }

    pub(super) fn operand_of(&mut self, ty: &Type) -> Parsed<Operand> {
        Ok(Operand::new(ty.clone(), self.value(ty)?))
    }

    /// Passes a node, a string, or a value that stands as metadata.
    pub(super) fn metadata(&mut self) -> Parsed<()> {
        match self.symbol('!') {
            Some("") if self.string().is_some() => Ok(()),
            Some(name) if name.starts_with(|c: char| c.is_ascii_digit()) => Ok(()),
            Some(_) => self.skip_brackets(),
            None => self.operand().map(drop),
        }
    }

    pub(super) fn value(&mut self, ty: &Type) -> Parsed<Value> {
        self.nested(|parser| {
            if *ty == Type::Metadata {
                return Ok(Value::Other(parser.spelling(Self::metadata)?.into()));
            }
            if let Some(Token::Word(word)) = parser.peek() {
                return parser.constant(word, ty);
            }
            Ok(if let Some(name) = parser.symbol('%') {
                Value::Local(name.into())
            } else if let Some(name) = parser.symbol('@') {
                Value::Global(name.into())
            } else if parser.eat('[') {
                Value::Members(parser.list(']', Self::operand)?)
            } else if parser.eat('{') {
                Value::Members(parser.list('}', Self::operand)?)
            } else {
                parser.expect('<')?;
                let close = if parser.eat('{') { '}' } else { '>' };
                let members = parser.list(close, Self::operand)?;
                let _ = close == '}' && parser.eat('>');
                Value::Members(members)
            })
        })
    }

    fn constant(&mut self, word: &str, ty: &Type) -> Parsed<Value> {
        if is_expression(word) {
            return Ok(Value::Expression(self.expression()?.into()));
        }
        if !self.is_at_constant() {
            return self.unexpected();
        }
        if word == "splat" {
            self.skip(2);
            let element = self.operand()?;
            return self.expect(')').map(|()| Value::Splat(element.into()));
        }
        let text = self.spelling(|parser| {
            parser.skip(1);
            match word {
                "asm" => {
                    while parser.name().is_ok() {}
                    parser.skip(3);
                }
                "c" | "dso_local_equivalent" | "no_cfi" => parser.skip(1),
                "blockaddress" | "ptrauth" => parser.skip_brackets()?,
                _ if word.ends_with("nan") => parser.skip_brackets()?,
                _ => {}
            }
            Ok(())
        })?;
        let bits = |bits: Option<Int>| {
            bits.map(Value::Bits)
                .ok_or_else(|| format!("`{text}` is no {ty}"))
        };
        Ok(match (word, ty) {
            ("true" | "false", _) => Value::Bits((word == "true").into()),
            ("null" | "zeroinitializer", _) => Value::Zero,
            ("undef", _) => Value::Undef,
            ("poison", _) => Value::Poison,
            ("c", _) => Value::Bytes(lex::unescape(text[1..].trim_start())),
            (_, Type::Int(width)) => bits(integer(text, *width))?,
            (_, Type::Float(format)) => bits(Format::read(*format, text))?,
            _ => Value::Other(text.into()),
        })
    }
}
