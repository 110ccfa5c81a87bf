//! Collects an [`Outline`] from the tokens of a module.

use std::collections::HashMap;
use std::iter::Peekable;

use super::token::Token::{self, Global, Group, Local, Mark, Metadata, Word};
use super::token::{Text, Tokens};
use super::{FunctionOutline, Outline};
use crate::{IrName, Name};

/// The words that end the header of a declaration, since they start the next item.
const ITEM_STARTS: &[&str] = &["define", "declare", "attributes", "target"];

pub(super) fn outline(ir: &str) -> Outline {
    let mut scanner = Scanner {
        tokens: Tokens(ir).peekable(),
        outline: Outline::default(),
        groups: HashMap::new(),
        group_uses: Vec::new(),
    };
    while let Some(token) = scanner.tokens.next() {
        scanner.item(token);
    }
    let Scanner {
        mut outline,
        groups,
        group_uses,
        ..
    } = scanner;
    for (name, group) in group_uses {
        if let Some((function, group)) = outline.functions.get_mut(&name).zip(groups.get(group)) {
            function.attributes.extend(group.iter().cloned());
        }
    }
    for function in outline.functions.values_mut() {
        function.has_subprogram &= outline.has_debug_version;
    }
    outline
}

struct Scanner<'a> {
    tokens: Peekable<Tokens<'a>>,
    outline: Outline,
    groups: HashMap<&'a str, Vec<(Name, Name)>>,
    group_uses: Vec<(IrName, &'a str)>,
}

impl<'a> Scanner<'a> {
    fn eat(&mut self, token: Token<'a>) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }

    /// Notes what `token` starts. The tokens of anything else pass by one at a time.
    fn item(&mut self, token: Token<'a>) -> Option<()> {
        match token {
            Word("define") => self.function(true)?,
            Word("declare") => self.function(false)?,
            Word("attributes") => self.attribute_group()?,
            Word("blockaddress") => self.block_address()?,
            Word("triple") => self.outline.triple = self.value(),
            Token::String(Text("\"Debug Info Version\"")) => self.outline.has_debug_version = true,
            Global(name) if self.eat(Mark('=')) => _ = self.outline.globals.insert(name.ir_name()),
            Metadata(id) if self.eat(Mark('=')) => {
                self.eat(Word("distinct"));
                if let Metadata(kind) = self.tokens.next()? {
                    self.outline.metadata.insert(id.parse().ok()?, kind.into());
                }
            }
            _ => {}
        }
        Some(())
    }

    /// The string after a `=`.
    fn value(&mut self) -> Option<Name> {
        self.tokens.next_if_eq(&Mark('='))?;
        match self.tokens.next()? {
            Token::String(text) => Some(text.name()),
            _ => None,
        }
    }

    fn attribute_group(&mut self) -> Option<()> {
        let Group(id) = self.tokens.next()? else {
            return None;
        };
        loop {
            match self.tokens.next()? {
                Mark('}') => return Some(()),
                Token::String(key) => {
                    let attribute = (key.name(), self.value().unwrap_or_default());
                    self.groups.entry(id).or_default().push(attribute);
                }
                _ => {}
            }
        }
    }

    fn block_address(&mut self) -> Option<()> {
        let mut next = || self.tokens.next();
        if let [Mark('('), Global(function), Mark(','), Local(block)] =
            [next()?, next()?, next()?, next()?]
        {
            self.outline
                .block_addresses
                .insert((function.ir_name(), block.ir_name()));
        }
        Some(())
    }

    fn function(&mut self, is_definition: bool) -> Option<()> {
        let mut function = FunctionOutline::default();
        let name = loop {
            match self.tokens.next()? {
                Global(name) => break name.ir_name(),
                Word(word) => function.has_own_convention |= is_convention(word),
                _ => {}
            }
        };
        self.outline.globals.insert(name.clone());
        self.locals(&mut function, '(', ')');
        if is_definition {
            self.header(&name, &mut function);
            self.locals(&mut function, '{', '}');
        }
        self.outline.functions.insert(name, function);
        Some(())
    }

    /// Reads from the arguments up to the body.
    fn header(&mut self, name: &IrName, function: &mut FunctionOutline) {
        let goes_on = |token: &Token| match token {
            Word(word) => !ITEM_STARTS.contains(word),
            other => *other != Mark('{'),
        };
        let mut after_personality = false;
        while let Some(token) = self.tokens.next_if(goes_on) {
            match token {
                Group(id) => self.group_uses.push((name.clone(), id)),
                Token::String(key) => {
                    _ = function
                        .attributes
                        .insert(key.name(), self.value().unwrap_or_default())
                }
                Metadata("dbg") => function.has_subprogram = true,
                Word("personality") => after_personality = true,
                Global(routine) if after_personality => function.personality = Some(routine.name()),
                _ => {}
            }
        }
    }

    /// Collects the names between a pair of brackets: the arguments, or the body.
    fn locals(&mut self, function: &mut FunctionOutline, open: char, close: char) {
        let mut depth = usize::from(self.eat(Mark(open)));
        while depth > 0
            && let Some(token) = self.tokens.next()
        {
            let is_label = matches!(token, Word(_) | Token::String(_)) && self.eat(Mark(':'));
            let (text, names) = match token {
                Word(label) if is_label => (Text(label), &mut function.blocks),
                Token::String(label) if is_label => (label, &mut function.blocks),
                Local(value) => (value, &mut function.values),
                _ => {
                    match token {
                        Mark(mark) if mark == open => depth += 1,
                        Mark(mark) if mark == close => depth -= 1,
                        Word("blockaddress") => _ = self.block_address(),
                        // Any word may start an argument or an instruction that takes a number.
                        Word(_) => function.last_slot = function.last_slot.saturating_add(1),
                        _ => {}
                    }
                    continue;
                }
            };
            match text.ir_name() {
                IrName::Named(name) => _ = names.insert(name),
                IrName::Slot(slot) => function.last_slot = function.last_slot.max(slot),
            }
        }
    }
}

fn is_convention(word: &str) -> bool {
    let families = [
        "amdgpu_", "aarch64_", "riscv_", "ptx_", "spir_", "avr_", "cc",
    ];
    word != "ccc"
        && (word.ends_with("cc") || families.iter().any(|family| word.starts_with(family)))
}
