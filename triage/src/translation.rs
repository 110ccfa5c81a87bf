//! A file of one release, as another reads it. Only what cannot change the code is translated.

use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::{Mapping, Module, Property, Value};
use mirfuzz_oracle::Batch;
use mirfuzz_oracle::{Context, gate};

use crate::Error;

/// `llc` only warns of a processor or a feature that it lacks, and compiles for another.
const UNRECOGNIZED: &str = "' is not a recognized ";
const UNKNOWN_KEY: &str = "unknown key '";

/// Why a build cannot have a file.
pub(crate) enum Untranslatable {
    /// It lacks an option, a CPU or a feature.
    Lacking(String),
    /// With its complaint.
    Rejected(String),
}

/// The file with this build's names of passes and its syntax, or why it cannot have the file.
pub(crate) fn translated(
    cx: Context<'_>,
    file: &Batch,
) -> Result<Result<Batch, Untranslatable>, Error> {
    if let Some(option) = lacking_option(cx, &file.args)? {
        let reason = format!("this LLVM lacks the option `{option}`");
        return Ok(Err(Untranslatable::Lacking(reason)));
    }
    let mut file = file.with_args(cx.llvm.respelled(&file.args)?);
    loop {
        let Some(complaint) = gate(cx, &file)?.into_iter().flatten().next() else {
            return Ok(Ok(file));
        };
        let text = file.text();
        match respelled(&text, &complaint).filter(|respelled| *respelled != text) {
            Some(text) => file = Batch::file(file.args, Language::Mir, text),
            None => return Ok(Err(Untranslatable::Rejected(complaint))),
        }
    }
}

fn lacking_option(cx: Context<'_>, args: &Args) -> Result<Option<String>, Error> {
    let help = cx.llvm.help()?;
    if let Some(option) = args.words().iter().find(|option| !help.has(option)) {
        return Ok(Some(option.clone()));
    }
    if !args.has("mcpu") && !args.has("mattr") {
        return Ok(None);
    }
    let probe = cx
        .llvm
        .run(&args.target(), Language::Ir, "", cx.time_limit)?;
    Ok(probe.stderr.lines().find_map(|line| {
        let (value, kind) = line.strip_prefix('\'')?.split_once(UNRECOGNIZED)?;
        let name = if kind.starts_with("processor") {
            "mcpu"
        } else {
            "mattr"
        };
        Some(format!("-{name}={value}"))
    }))
}

/// Without the keys that are at their default, which is where releases differ most.
fn respelled(mir: &str, complaint: &str) -> Option<String> {
    let mut module = Module::parse(mir).ok()?;
    module.simplify();
    let unknown = complaint.split_once(UNKNOWN_KEY);
    if let Some((key, _)) = unknown.and_then(|(_, rest)| rest.split_once('\'')) {
        for function in &mut module.functions {
            drop_if_unset(&mut function.properties, key);
        }
    }
    Some(module.to_string())
}

fn drop_if_unset(keys: &mut Mapping, key: &str) {
    // A release without this key takes a function for SSA if it looks so.
    let is_unset = |value: &Value| {
        key != Property::IsSsa.keyword()
            && (value.is_empty() || matches!(value.as_str(), Some("false" | "0")))
    };
    keys.entries
        .retain(|entry| entry.key != key || !is_unset(&entry.value));
    for entry in &mut keys.entries {
        if let Value::Mapping(inner) = &mut entry.value {
            drop_if_unset(inner, key);
        }
    }
}
