//! Cuts a module into its items, and reads each by itself.

mod attribute;
mod instruction;
mod operand;

use foldhash::{HashMap, HashMapExt};

use crate::lex::{self, Spanned, Token};
use crate::{Attribute, Attributes, Block, Function, Item, Module, Name, Operand, Parameter};
use crate::{Symbol, Text, Type, Variable};

/// How deep types and constants may nest.
const MOST_DEPTH: u32 = 64;

/// Why an item is kept as text.
type Parsed<T> = Result<T, String>;

/// The tokens that define each named type and attribute group.
type Definitions<'t, 'a> = HashMap<(char, &'a str), &'t [Spanned<'a>]>;

impl Module {
    /// Never fails: what is not understood is kept as an [`Item::Text`]. Comments are dropped.
    pub fn parse(text: &str) -> Module {
        let tokens = lex::tokens(text);
        let items = split(&tokens);
        let definitions = Definitions::from_iter(items.iter().filter_map(|item| {
            match (item[0].token, item.get(1)?.token) {
                (Token::Symbol('%', name), _) => Some((('%', name), item.get(3..)?)),
                (Token::Word("attributes"), Token::Symbol('#', name)) => {
                    Some((('#', name), item.get(4..)?))
                }
                _ => None,
            }
        }));
        let mut parser = Parser {
            text,
            rest: &[],
            definitions: &definitions,
            types: HashMap::new(),
            depth: 0,
            next_number: 0,
        };
        let mut module = Module::default();
        for tokens in items {
            (parser.rest, parser.depth, parser.next_number) = (tokens, 0, 0);
            let parsed = match Vec::from_iter(tokens.iter().take(4).map(|one| one.token))[..] {
                [
                    Token::Word("target"),
                    Token::Word(key),
                    _,
                    Token::String(value),
                ] => {
                    let field = if key == "triple" {
                        &mut module.triple
                    } else {
                        &mut module.layout
                    };
                    *field = Some(value.trim_matches('"').into());
                    continue;
                }
                [Token::Word("define" | "declare"), ..] => {
                    Some(parser.function().map(Item::Function))
                }
                [Token::Symbol('@', _), ..] => Some(parser.variable().map(Item::Variable)),
                _ => None,
            };
            module.items.push(match parsed {
                Some(Ok(item)) => item,
                other => {
                    parser.rest = tokens;
                    let header = other
                        .is_some()
                        .then(|| parser.header().ok())
                        .flatten()
                        .map(Box::new);
                    Item::Text(Text {
                        header,
                        ..kept(text, tokens, other.and_then(Result::err))
                    })
                }
            });
        }
        module
    }

    /// Cuts `text` into its items, and leaves each as it is written.
    pub fn outline(text: &str) -> Vec<Text> {
        let tokens = lex::tokens(text);
        split(&tokens)
            .into_iter()
            .map(|item| kept(text, item, None))
            .collect()
    }
}

fn kept(text: &str, tokens: &[Spanned<'_>], reason: Option<String>) -> Text {
    let is_function = matches!(tokens[0].token, Token::Word("define" | "declare"));
    let reach = match tokens[0].token {
        _ if is_function => tokens.len(),
        Token::Word("attributes") => 2,
        _ => 1,
    };
    let symbol = tokens.iter().take(reach).find_map(|one| match one.token {
        Token::Symbol(sigil, name) if sigil == '@' || !is_function => {
            Some(Symbol::new(sigil, name.to_owned()))
        }
        _ => None,
    });
    let text = text[tokens[0].span.start..tokens[tokens.len() - 1].span.end].to_owned();
    Text {
        symbol,
        text,
        reason,
        header: None,
    }
}

/// No item is empty.
fn split<'t, 'a>(tokens: &'t [Spanned<'a>]) -> Vec<&'t [Spanned<'a>]> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0u32);
    for (index, spanned) in tokens.iter().enumerate() {
        let starts_item = match (spanned.token, tokens.get(index + 1).map(|next| next.token)) {
            (Token::Word("target"), Some(Token::Word(_)))
            | (Token::Symbol(..), Some(Token::Mark('='))) => {
                !matches!(spanned.token, Token::Symbol('#', _))
            }
            (Token::Word(word), _) => matches!(
                word,
                "define"
                    | "declare"
                    | "attributes"
                    | "module"
                    | "source_filename"
                    | "uselistorder"
                    | "uselistorder_bb"
            ),
            _ => false,
        };
        if starts_item && depth == 0 && index > start {
            items.push(&tokens[start..index]);
            start = index;
        }
        match spanned.token {
            Token::Mark('(' | '{' | '[') => depth += 1,
            Token::Mark(')' | '}' | ']') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    items.extend(Some(&tokens[start..]).filter(|last| !last.is_empty()));
    items
}

struct Parser<'t, 'a> {
    text: &'a str,
    rest: &'t [Spanned<'a>],
    definitions: &'t Definitions<'t, 'a>,
    /// The named types that have been read.
    types: HashMap<&'a str, Type>,
    depth: u32,
    /// That of the next value that has no name.
    next_number: u64,
}

impl<'t, 'a> Parser<'t, 'a> {
    fn ahead(&self, distance: usize) -> Option<Token<'a>> {
        self.rest.get(distance).map(|spanned| spanned.token)
    }

    fn peek(&self) -> Option<Token<'a>> {
        self.ahead(0)
    }

    fn is_at(&self, mark: char) -> bool {
        self.peek() == Some(Token::Mark(mark))
    }

    fn skip(&mut self, count: usize) {
        self.rest = self.rest.get(count..).unwrap_or_default();
    }

    fn unexpected<T>(&self) -> Parsed<T> {
        Err(match self.rest.first() {
            Some(next) => format!("`{}` is not understood", &self.text[next.span.clone()]),
            None => "it ends too early".to_owned(),
        })
    }

    /// What `read` makes of the next token, which is then passed.
    fn take<T>(&mut self, read: impl FnOnce(Token<'a>) -> Option<T>) -> Option<T> {
        let value = read(self.peek()?)?;
        self.skip(1);
        Some(value)
    }

    fn eat(&mut self, mark: char) -> bool {
        self.take(|token| (token == Token::Mark(mark)).then_some(()))
            .is_some()
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.take(|token| (token == Token::Word(word)).then_some(()))
            .is_some()
    }

    fn expect(&mut self, mark: char) -> Parsed<()> {
        if self.eat(mark) {
            Ok(())
        } else {
            self.unexpected()
        }
    }

    fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) {
            Ok(())
        } else {
            self.unexpected()
        }
    }

    /// A number or a keyword.
    fn word<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        let word = self.take(|token| match token {
            Token::Word(word) => word.parse().ok(),
            _ => None,
        });
        word.map_or_else(|| self.unexpected(), Ok)
    }

    fn name(&mut self) -> Parsed<Name> {
        self.word::<String>().map(Name::from)
    }

    fn symbol(&mut self, sigil: char) -> Option<&'a str> {
        self.take(|token| match token {
            Token::Symbol(own, name) if own == sigil => Some(name),
            _ => None,
        })
    }

    fn string(&mut self) -> Option<&'a str> {
        self.take(|token| match token {
            Token::String(text) => Some(text),
            _ => None,
        })
    }

    /// The text of the tokens that `read` passes.
    fn spelling(&mut self, read: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<&'a str> {
        let before = self.rest;
        read(self)?;
        let passed = &before[..before.len() - self.rest.len()];
        let ends = passed.first().zip(passed.last());
        Ok(ends.map_or("", |(first, last)| {
            &self.text[first.span.start..last.span.end]
        }))
    }

    /// Passes a pair of brackets with all between them, if one comes next.
    fn skip_brackets(&mut self) -> Parsed<()> {
        let mut depth = u32::from(self.eat('(') || self.eat('{'));
        while depth > 0 {
            match self.peek() {
                Some(Token::Mark('(' | '{')) => depth += 1,
                Some(Token::Mark(')' | '}')) => depth -= 1,
                Some(_) => {}
                None => return self.unexpected(),
            }
            self.skip(1);
        }
        Ok(())
    }

    /// Entries with commas between them, up to and with `close`.
    fn list<T>(
        &mut self,
        close: char,
        mut entry: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut entries = Vec::new();
        while !self.eat(close) {
            if !entries.is_empty() {
                self.expect(',')?;
            }
            entries.push(entry(self)?);
        }
        Ok(entries)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MOST_DEPTH {
            return Err(format!("it nests more than {MOST_DEPTH} deep"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads the definition of a named type or an attribute group.
    fn within<T>(
        &mut self,
        tokens: &'t [Spanned<'a>],
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.rest, tokens);
        let result = self.nested(read);
        self.rest = outer;
        result
    }

    /// The name of a value that is being defined, which is its number if it has none.
    fn defined(&mut self, name: Option<&str>) -> Name {
        match name.map_or(Ok(self.next_number), str::parse::<u64>) {
            Ok(number) => {
                self.next_number = number.saturating_add(1);
                number.to_string().into()
            }
            Err(_) => name.unwrap_or_default().into(),
        }
    }

    fn global(&mut self) -> Parsed<Name> {
        self.symbol('@')
            .map_or_else(|| self.unexpected(), |name| Ok(name.into()))
    }

    fn variable(&mut self) -> Parsed<Variable> {
        let name = self.global()?;
        self.expect('=')?;
        let mut prefix = self.attributes_before_type()?;
        if prefix.has_any(&["alias", "ifunc"]) {
            return Err("it is an alias".to_owned());
        }
        let is_constant = prefix.has("constant");
        prefix.remove(&["global", "constant"]);
        let ty = self.ty()?;
        let initializer = match prefix.has_any(&["external", "extern_weak"]) {
            true => None,
            false => Some(Operand::new(ty.clone(), self.value(&ty)?)),
        };
        let mut suffix = Attributes::default();
        while self.eat(',') {
            self.attribute(&mut suffix)?;
        }
        self.ended(Variable {
            name,
            prefix,
            is_constant,
            ty,
            initializer,
            suffix,
        })
    }

    fn ended<T>(&self, item: T) -> Parsed<T> {
        if self.rest.is_empty() {
            Ok(item)
        } else {
            self.unexpected()
        }
    }

    fn function(&mut self) -> Parsed<Function> {
        let is_definition = self.peek() == Some(Token::Word("define"));
        let mut function = self.header()?;
        if is_definition {
            self.expect('{')?;
            while function.blocks.is_empty() || !self.eat('}') {
                function.blocks.push(self.block()?);
            }
        }
        self.ended(function)
    }

    fn header(&mut self) -> Parsed<Function> {
        self.name()?;
        // A declaration has its metadata here, where it means nothing to a back end.
        while self.symbol('!').is_some() {}
        let prefix = self.attributes_before_type()?;
        let (result, name) = (self.ty()?, self.global()?);
        self.expect('(')?;
        let parameters = self.list(')', |parser| {
            if parser.eat_word("...") {
                return Ok(None);
            }
            let (ty, attributes) = (parser.ty()?, parser.attributes_before_value()?);
            let name = parser.symbol('%');
            Ok(Some(Parameter {
                name: parser.defined(name),
                ty,
                attributes,
            }))
        })?;
        let is_variadic = parameters.last() == Some(&None);
        let mut attributes = Attributes::default();
        while !self.rest.is_empty() && !self.is_at('{') {
            self.attribute(&mut attributes)?;
        }
        attributes.0.sort_by_key(place_in_header);
        let parameters = parameters.into_iter().flatten().collect();
        Ok(Function {
            name,
            prefix,
            result,
            parameters,
            is_variadic,
            attributes,
            blocks: Vec::new(),
        })
    }

    fn block(&mut self) -> Parsed<Block> {
        let label = match (self.peek(), self.ahead(1)) {
            (Some(Token::Word(label) | Token::String(label)), Some(Token::Mark(':'))) => {
                self.skip(2);
                Some(lex::plain(label))
            }
            _ => None,
        };
        let mut block = Block {
            name: self.defined(label),
            instructions: Vec::new(),
        };
        while !block
            .instructions
            .last()
            .is_some_and(crate::Instruction::is_terminator)
        {
            block.instructions.push(self.instruction()?);
        }
        Ok(block)
    }
}

/// LLVM reads what follows a function's parameters in this order, which a group need not keep.
fn place_in_header(attribute: &Attribute) -> usize {
    const LATE: [&str; 8] = [
        "section",
        "partition",
        "comdat",
        "align",
        "gc",
        "prefix",
        "prologue",
        "personality",
    ];
    match attribute {
        Attribute::Quoted(..) => 0,
        _ if attribute.key().starts_with('!') => usize::MAX,
        _ => LATE
            .iter()
            .position(|key| *key == attribute.key())
            .map_or(0, |place| place + 1),
    }
}
