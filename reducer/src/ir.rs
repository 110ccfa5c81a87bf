//! The IR module, cut into its top-level entities. The model keeps IR as text, and LLVM prints one
//! entity to a line, function bodies aside, so no parser of IR is needed.

/// A function, a global, a type, an attribute group, a metadata node or a `target` line.
#[derive(Clone, Debug)]
pub(crate) struct Entity {
    /// Whole lines.
    pub(crate) text: String,
}

impl Entity {
    /// How others refer to it: `@f`, `%T`, `#0`, `!3` or `$comdat`.
    pub(crate) fn symbol(&self) -> Option<&str> {
        let text = self.text.trim_start();
        let start = if self.is_definition() || text.starts_with("declare") {
            text.match_indices('@').next()?.0
        } else if text.starts_with("attributes") {
            text.find('#')?
        } else {
            0
        };
        symbol_at(&text[start..])
    }

    /// The number of the metadata node that it defines.
    pub(crate) fn node(&self) -> Option<u64> {
        node_number(self.symbol()?)
    }

    pub(crate) fn is_definition(&self) -> bool {
        self.text.trim_start().starts_with("define")
    }

    /// The name of the function that it defines, as MIR's `name:` gives it.
    pub(crate) fn defined_function(&self) -> Option<&str> {
        let symbol = self.symbol().filter(|_| self.is_definition())?;
        Some(symbol[1..].trim_matches('"'))
    }

    /// A definition up to the brace that opens its body.
    pub(crate) fn signature(&self) -> Option<&str> {
        let parameters = self
            .text
            .find(self.symbol().filter(|_| self.is_definition())?)?;
        let mut depth = 0;
        let is_body = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == '{' && depth == 0
        };
        Some(&self.text[..parameters + self.text[parameters..].find(is_body)?])
    }

    /// A declaration for the callers that may remain. It can have no linkage, and nothing after its
    /// parameters is worth keeping.
    pub(crate) fn declaration(&self) -> Option<String> {
        const LINKAGES: &[&str] = &[
            "define",
            "private",
            "internal",
            "available_externally",
            "linkonce",
            "linkonce_odr",
            "weak",
            "weak_odr",
        ];
        let signature = self.signature()?;
        let name = signature.find(self.symbol()?)?;
        let mut depth = 0;
        let closes = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ')' && depth == 0
        };
        let end = name + signature[name..].find(closes)?;
        let words = signature[..name].split_whitespace();
        let result: Vec<&str> = words.filter(|word| !LINKAGES.contains(word)).collect();
        Some(format!(
            "declare {} {}\n",
            result.join(" "),
            &signature[name..=end]
        ))
    }
}

/// Comments and blank lines between entities are left out.
pub(crate) fn entities(ir: &str) -> Vec<Entity> {
    let mut entities: Vec<Entity> = Vec::new();
    let mut depth = 0;
    for line in ir.lines() {
        let open = |last: &Entity| depth > 0 || (last.is_definition() && !last.text.contains('{'));
        if !entities.last().is_some_and(open) {
            if line.trim().is_empty() || line.trim_start().starts_with(';') {
                continue;
            }
            entities.push(Entity {
                text: String::new(),
            });
        }
        if let Some(last) = entities.last_mut() {
            last.text.extend([line, "\n"]);
        }
        let unquoted = line.split('"').step_by(2).flat_map(str::chars);
        for c in unquoted.take_while(|&c| c != ';') {
            depth += i32::from("{[(".contains(c)) - i32::from("}])".contains(c));
        }
    }
    entities
}

pub(crate) fn join(entities: &[Entity]) -> String {
    entities.iter().map(|entity| &*entity.text).collect()
}

const SIGILS: &[char] = &['@', '%', '#', '!', '$'];

fn symbol_at(text: &str) -> Option<&str> {
    let name = text.strip_prefix(SIGILS)?;
    let length = match name.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => name
            .find(|c: char| !c.is_ascii_alphanumeric() && !"_.$-".contains(c))
            .unwrap_or(name.len()),
    };
    (length > 0).then(|| &text[..=length])
}

/// Everything in IR or MIR that might refer to an entity.
pub(crate) fn symbols(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(SIGILS)
        .filter_map(|(start, _)| symbol_at(&text[start..]))
}

fn node_number(symbol: &str) -> Option<u64> {
    let number: u32 = symbol.strip_prefix('!')?.parse().ok()?;
    Some(number.into())
}

/// The numbered metadata nodes that `text` mentions.
pub(crate) fn nodes(text: &str) -> impl Iterator<Item = u64> {
    symbols(text).filter_map(node_number)
}

/// `text` with each node that `new` has a number for under that number.
pub(crate) fn renumber_nodes(text: &str, new: impl Fn(u64) -> Option<u64>) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices('!') {
        let symbol = symbol_at(&text[start..]).unwrap_or_default();
        if let Some(number) = node_number(symbol).and_then(&new) {
            result.extend([&text[done..=start], &number.to_string()]);
            done = start + symbol.len();
        }
    }
    result + &text[done..]
}
