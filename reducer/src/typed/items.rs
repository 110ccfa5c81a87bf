//! Cuts in a module, outside of its functions.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use mirfuzz_ir::{Item, Module, Name, Symbol, Value, symbols};

/// How many ways there are to prune a module, each of which cuts more than the one before.
pub(super) const PRUNINGS: usize = 3;
const MODULE_FLAGS: &str = "llvm.module.flags";

/// A function that is only text has no declaration, so it goes only if nothing needs it.
pub(super) fn without_definitions(module: &Module, sites: Range<usize>) -> Module {
    let names = HashSet::<_>::from_iter(module.definitions().skip(sites.start).take(sites.len()));
    let mut cut = module.clone();
    for function in cut
        .functions_mut()
        .filter(|function| names.contains(&function.name))
    {
        *function = function.declaration();
    }
    needed(&cut, |item| {
        item.symbol().is_some_and(|symbol| {
            item.is_definition() && !names.contains(&*symbol.name) || symbol.name == MODULE_FLAGS
        })
    })
}

/// Without what its functions do not mention, then without its flags too, and then without its layout.
pub(super) fn pruned(module: &Module, ways: Range<usize>) -> Module {
    let keeps_flags = |item: &Item| {
        ways.start == 0
            && item
                .symbol()
                .is_some_and(|symbol| symbol.name == MODULE_FLAGS)
    };
    let mut pruned = needed(module, |item| item.is_definition() || keeps_flags(item));
    pruned.layout.take_if(|_| ways.start == PRUNINGS - 1);
    pruned
}

fn needed(module: &Module, is_root: impl Fn(&Item) -> bool) -> Module {
    let places = HashMap::<_, _>::from_iter(
        module
            .items
            .iter()
            .enumerate()
            .filter_map(|(place, item)| Some((item.symbol()?.into_owned(), place))),
    );
    let (mut open, mut kept) = (
        Vec::from_iter((0..module.items.len()).filter(|&place| is_root(&module.items[place]))),
        HashSet::new(),
    );
    while let Some(place) = open.pop() {
        if kept.insert(place) {
            let (item, text) = (&module.items[place], module.items[place].to_string());
            // A bare `comdat` has the name of its owner.
            let comdat = item
                .symbol()
                .filter(|_| text.contains(" comdat"))
                .map(|own| Symbol::new('$', own.name.into_owned()));
            open.extend(
                symbols(&text)
                    .map(Symbol::into_owned)
                    .chain(comdat)
                    .filter_map(|symbol| places.get(&symbol)),
            );
        }
    }
    let items = (0..module.items.len())
        .filter(|place| kept.contains(place))
        .map(|place| module.items[place].clone());
    Module {
        items: items.collect(),
        triple: module.triple.clone(),
        layout: module.layout.clone(),
    }
}

/// With short names in the order of the text, if it has one function.
pub(super) fn renamed(module: &Module) -> Module {
    let [function] = Vec::from_iter(
        module
            .functions()
            .filter(|function| function.is_definition()),
    )[..] else {
        return module.clone();
    };
    let mut names = HashMap::from([(Symbol::new('@', &*function.name), "f".to_owned())]);
    let results = function
        .instructions()
        .filter_map(|instruction| instruction.result.as_ref());
    names.extend(
        function
            .parameters
            .iter()
            .enumerate()
            .map(|(index, one)| (Symbol::new('%', &*one.name), format!("a{index}"))),
    );
    names.extend(
        results
            .enumerate()
            .map(|(index, name)| (Symbol::new('%', &**name), format!("v{index}"))),
    );
    let mut renamed = module.renamed(|symbol| {
        names
            .get(&Symbol::new(symbol.sigil, &*symbol.name))
            .cloned()
    });
    for function in renamed.functions_mut() {
        // The only block needs no label.
        let stem = if function.blocks.len() > 1 {
            "block."
        } else {
            ""
        };
        for index in 0..function.blocks.len() {
            let name = Name::from(format!("{stem}{index}"));
            let old = std::mem::replace(&mut function.blocks[index].name, name.clone());
            function.replace_uses(&old, &Value::Local(name));
        }
    }
    renamed
}
