//! Cuts a program into two modules that link to the same program, whichever functions go in which.

use std::collections::{HashMap, HashSet};

use mirfuzz_ir::{Attribute, Attributes, Function, Item, Module, Name, Symbol, Text, symbols};

/// Keeps a local symbol apart from those of the other objects that the program is linked with.
const SUFFIX: &str = ".located";

pub(super) struct Mixer {
    /// With no symbol that only one object can see.
    module: Module,
    /// The functions that have a body: the name in `module`, and the one in the user's file.
    pub(super) functions: Vec<(Name, Name)>,
}

fn is_local(item: &Item) -> bool {
    let text = item.to_string();
    let head = text.split(['(', '\n', '"']).next().unwrap_or_default();
    match item {
        Item::Function(function) => function.prefix.has_any(&["internal", "private"]),
        Item::Variable(variable) => variable.prefix.has_any(&["internal", "private"]),
        Item::Text(_) => head
            .split(' ')
            .any(|word| ["internal", "private"].contains(&word)),
    }
}

fn expose(prefix: &mut Attributes) {
    if prefix.has_any(&["internal", "private"]) {
        prefix.remove(&["internal", "private", "dso_local"]);
        prefix.0.insert(0, Attribute::Word("hidden".into()));
    }
}

impl Mixer {
    pub(super) fn new(original: &Module) -> Mixer {
        let locals = original
            .items
            .iter()
            .filter(|item| is_local(item))
            .filter_map(Item::symbol);
        let locals = HashSet::<String>::from_iter(
            locals
                .filter(|symbol| symbol.sigil == '@')
                .map(|symbol| symbol.name.into_owned()),
        );
        let renamed =
            |symbol: &Symbol<'_>| format!("\"{}{SUFFIX}\"", symbol.name.trim_matches('"'));
        let mut module = original.renamed(|symbol| {
            (symbol.sigil == '@' && locals.contains(&*symbol.name)).then(|| renamed(symbol))
        });
        for item in &mut module.items {
            // Of a group that is in both objects, the linker would drop one part.
            match item {
                Item::Function(function) => {
                    expose(&mut function.prefix);
                    function.attributes.remove(&["comdat"]);
                }
                Item::Variable(variable) => {
                    expose(&mut variable.prefix);
                    variable.suffix.remove(&["comdat"]);
                }
                Item::Text(kept) if kept.reason.is_some() => {
                    let (head, rest) = kept.text.split_once('(').unwrap_or((&kept.text, ""));
                    let words = head.split(' ').filter(|word| *word != "dso_local");
                    let words = words.map(|word| {
                        if ["internal", "private"].contains(&word) {
                            "hidden"
                        } else {
                            word
                        }
                    });
                    kept.text = Vec::from_iter(words).join(" ")
                        + if rest.is_empty() { "" } else { "(" }
                        + rest;
                }
                Item::Text(_) => {}
            }
        }
        Mixer {
            functions: module.definitions().zip(original.definitions()).collect(),
            module,
        }
    }

    /// The module with the bodies of `chosen`, and the one with all else.
    pub(super) fn halves(&self, chosen: &[(Name, Name)]) -> [String; 2] {
        let chosen = HashSet::<&str>::from_iter(chosen.iter().map(|(name, _)| &**name));
        let mut halves = [(); 2].map(|()| Module {
            items: Vec::new(),
            ..self.module.clone()
        });
        let mut homes = HashMap::new();
        for item in &self.module.items {
            let own = item.symbol().filter(|symbol| symbol.sigil == '@');
            let printed = if item.is_definition() {
                String::new()
            } else {
                item.to_string()
            };
            let Some(own) = own else {
                halves[1].items.push(item.clone());
                halves[0]
                    .items
                    .extend((!printed.starts_with("module asm")).then(|| item.clone()));
                continue;
            };
            // An alias, or a table of labels, must be with the function that it points into.
            let is_bound = matches!(item, Item::Text(_)) || printed.contains("blockaddress");
            let mut targets = symbols(&printed).filter(|symbol| symbol.sigil == '@' && is_bound);
            let is_chosen = chosen.contains(&*own.name)
                || targets.any(|target| {
                    chosen.contains(&*target.name) || homes.get(&*target.name) == Some(&0)
                });
            let home = usize::from(!is_chosen);
            homes.insert(own.name.to_string(), home);
            halves[home].items.push(item.clone());
            halves[1 - home]
                .items
                .extend(reference(item, &own, is_bound));
        }
        halves.map(|half| half.to_string())
    }
}

/// What the other half has in place of `item`.
fn reference(item: &Item, own: &Symbol<'_>, is_bound: bool) -> Option<Item> {
    Some(match item {
        Item::Function(function) => Item::Function(function.declaration()),
        Item::Variable(_) if own.name.starts_with("llvm.") => return None,
        Item::Variable(variable) if variable.initializer.is_none() => item.clone(),
        Item::Variable(variable) => {
            let mut variable = variable.clone();
            // Selection reads the value of a constant.
            variable
                .initializer
                .take_if(|_| !variable.is_constant || is_bound);
            variable.prefix.remove(Function::LINKAGES);
            variable.prefix.0.insert(
                0,
                Attribute::Word(
                    if variable.initializer.is_some() {
                        "available_externally"
                    } else {
                        "external"
                    }
                    .into(),
                ),
            );
            variable.suffix.remove(&["!dbg"]);
            Item::Variable(variable)
        }
        Item::Text(kept) if kept.text.starts_with("declare") => item.clone(),
        Item::Text(Text {
            header: Some(header),
            ..
        }) => Item::Function(header.declaration()),
        Item::Text(_) => Item::Text(Text {
            text: format!("{own} = external global i8"),
            ..Text::default()
        }),
    })
}
