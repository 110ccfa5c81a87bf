//! Takes one function out of a module with what it needs, and joins such modules into a batch.

use foldhash::{HashMap, HashSet};

use crate::{Item, Module, Name, Symbol, lex};

/// A function that needs more definitions than this is extracted without any of them.
const MOST_DEFINITIONS: usize = 12;
const MODULE_FLAGS: &str = "llvm.module.flags";
const COMPILE_UNITS: &str = "llvm.dbg.cu";

fn is_intrinsic(symbol: &Symbol<'_>) -> bool {
    symbol.sigil == '@' && symbol.name.starts_with("llvm.")
}

fn mentions(item: &Item) -> Vec<Symbol<'static>> {
    let mut found = Vec::from_iter(lex::symbols(&item.to_string()).map(Symbol::into_owned));
    let attributes = match item {
        Item::Function(function) => &function.attributes,
        Item::Variable(variable) => &variable.suffix,
        Item::Text(_) => return found,
    };
    // A bare `comdat` has the name of its owner.
    let own = item.symbol().filter(|_| attributes.has("comdat"));
    found.extend(own.map(|own| Symbol::new('$', own.name.into_owned())));
    found
}

/// Finds the items of a module by their symbols.
pub struct Index<'a> {
    module: &'a Module,
    places: HashMap<Symbol<'static>, usize>,
}

impl Index<'_> {
    /// `wanted` and all that they refer to, each as `taken` gives it. None if that gives none.
    fn closure(
        &self,
        mut wanted: Vec<Symbol<'static>>,
        mut taken: impl FnMut(&Item) -> Option<Item>,
    ) -> Option<Module> {
        let (mut seen, mut items) = (HashSet::default(), Vec::new());
        while let Some(symbol) = wanted.pop() {
            if let Some(&place) = self.places.get(&symbol).filter(|&&at| seen.insert(at)) {
                let item = taken(&self.module.items[place])?;
                wanted.extend(mentions(&item));
                items.push((place, item));
            }
        }
        items.sort_by_key(|(place, _)| *place);
        Some(Module {
            triple: self.module.triple.clone(),
            layout: self.module.layout.clone(),
            items: items.into_iter().map(|(_, item)| item).collect(),
        })
    }

    /// The functions `names` as they are, with what they and the `text` beside them refer to. Of any
    /// other function that is a declaration.
    pub fn part(&self, names: &[&str], text: &str) -> Module {
        let own = HashSet::from_iter(names.iter().copied());
        let functions = names.iter().map(|&name| Symbol::new('@', name.to_owned()));
        let roots = functions
            .chain([MODULE_FLAGS, COMPILE_UNITS].map(|name| Symbol::new('!', name)))
            .chain(lex::symbols(text).map(Symbol::into_owned));
        let part = self.closure(roots.collect(), |item| {
            Some(match item {
                Item::Function(other) if other.is_definition() && !own.contains(&*other.name) => {
                    Item::Function(other.declaration())
                }
                item => item.clone(),
            })
        });
        part.unwrap_or_default()
    }
}

impl Module {
    /// The function `name` with all that it refers to, and the flags of the module. Other functions
    /// keep their bodies if `with_callees` says so, and they are few. Debug information is left out.
    pub fn extract(&self, name: &str, with_callees: bool) -> Module {
        self.extractor(with_callees)(name)
    }

    /// Each function that has a body, as [`Module::extract`] gives it.
    pub fn split(&self, with_callees: bool) -> impl Iterator<Item = (Name, Module)> {
        let extract = self.extractor(with_callees);
        self.definitions()
            .map(move |name| (name.clone(), extract(&name)))
    }

    fn extractor(&self, with_callees: bool) -> impl Fn(&str) -> Module {
        let index = self.index();
        let closure = move |name: &str, with_callees: bool| {
            let mut definitions = 0;
            let roots = [
                Symbol::new('@', name.to_owned()),
                Symbol::new('!', MODULE_FLAGS),
            ];
            index.closure(roots.into(), |item| {
                let mut item = item.clone();
                match &mut item {
                    Item::Function(callee) if !with_callees && &*callee.name != name => {
                        *callee = callee.declaration()
                    }
                    Item::Function(function) => function.strip_debug_info(),
                    Item::Variable(variable) => variable.suffix.remove(&["!dbg"]),
                    Item::Text(_) => {}
                }
                definitions += usize::from(item.is_definition());
                (!with_callees || definitions <= MOST_DEFINITIONS).then_some(item)
            })
        };
        move |name| {
            closure(name, with_callees)
                .or_else(|| closure(name, false))
                .unwrap_or_default()
        }
    }

    pub fn index(&self) -> Index<'_> {
        let places = self.items.iter().enumerate();
        let places = places.filter_map(|(place, item)| Some((item.symbol()?.into_owned(), place)));
        Index {
            module: self,
            places: places.collect(),
        }
    }

    /// With each symbol that `new` has a name for under that name, in the same order of items.
    #[must_use]
    pub fn renamed(&self, new: impl FnMut(&Symbol<'_>) -> Option<String>) -> Module {
        Module::parse(&lex::rename(&self.to_string(), new))
    }

    /// The text of one module that holds all of `parts`, whose targets and flags are those of the
    /// first. A global that is declared again is the same global, and one that is defined must have
    /// a name that no other part defines. Types, groups and metadata are kept apart.
    pub fn join<'a>(parts: impl IntoIterator<Item = &'a Module>) -> String {
        let (mut text, mut declared, mut numbers) = (String::new(), HashSet::default(), 0);
        for (index, part) in parts.into_iter().enumerate() {
            if index == 0 {
                text += &Module {
                    items: Vec::new(),
                    ..part.clone()
                }
                .to_string();
            }
            let mut names = HashMap::default();
            for symbol in part.items.iter().filter_map(Item::symbol) {
                let name = match symbol.sigil {
                    '%' => format!("part.{index}.type.{numbers}"),
                    '#' => numbers.to_string(),
                    _ if symbol.node().is_some() => numbers.to_string(),
                    _ => continue,
                };
                numbers += 1;
                names.insert(symbol.into_owned(), name);
            }
            for item in &part.items {
                let is_shared = |symbol: &Symbol<'_>| {
                    let is_declaration = match item {
                        Item::Function(function) => !function.is_definition(),
                        Item::Variable(variable) => variable.initializer.is_none(),
                        Item::Text(_) => symbol.sigil == '$' || symbol.name == MODULE_FLAGS,
                    };
                    is_declaration || is_intrinsic(symbol)
                };
                if item
                    .symbol()
                    .filter(is_shared)
                    .is_some_and(|symbol| !declared.insert(symbol))
                {
                    continue;
                }
                text += &match names.is_empty() {
                    true => item.to_string(),
                    false => lex::rename(&item.to_string(), |symbol| {
                        names.get(&symbol.clone().into_owned()).cloned()
                    }),
                };
            }
        }
        text
    }
}
