//! Links to other sites. Making one needs no network.

use base64::prelude::{BASE64_URL_SAFE, Engine};
use mirfuzz_finding::Oracle;
use mirfuzz_finding::script::{Step, Wrapper};
use mirfuzz_llvm::Args;
use serde_json::json;

use crate::command::first_compilation;
use crate::model::back_end::BackEnd;
use crate::{Language, StoredReproducer};

/// Web servers commonly refuse a request line of over 8 KiB.
const LONGEST_URL: usize = 8000;
/// GitHub refuses a search of over 256 characters, and ours has three terms.
const TERM_BYTES: usize = 72;

/// LLVM's issues, open and closed, that have the words which a report of this bug would have.
pub(crate) fn duplicate_search(reproducer: &StoredReproducer) -> String {
    let signature = &reproducer.failure.signature;
    // An oracle may have put words of its own before a signal.
    let message = signature.message();
    let message = message
        .find(": SIG")
        .map_or(message, |at| &message[at + ": ".len()..]);
    let back_end = BackEnd::of(&reproducer.target).map_or("", |one| one.name);
    let pass = if reproducer.failure.lacks_pass() {
        ""
    } else {
        &signature.pass
    };
    // Titles that an oracle has worded are in nobody else's report.
    let (label, terms) = match signature.oracle {
        Oracle::ValueFlow | Oracle::Execution => (
            "label:miscompilation ",
            [back_end, message.split('`').nth(1).unwrap_or(pass)],
        ),
        _ if reproducer.failure.comparison.is_some() && signature.oracle != Oracle::Verifier => {
            ("", [back_end, pass])
        }
        _ if reproducer.failure.is_runaway() => ("label:hang ", [back_end, pass]),
        // A log does not name the signal, but has the function.
        _ if message.starts_with("SIG") => (
            "",
            [
                message
                    .split_once(" in ")
                    .map_or(back_end, |(_, frame)| frame),
                pass,
            ],
        ),
        _ => ("", [longest_phrase(message), pass]),
    };
    let mut query = format!("is:issue {label}");
    for term in terms
        .into_iter()
        .chain(signature.subject())
        .filter(|term| !term.is_empty())
    {
        let term = term.replace('"', " ");
        query += &format!("\"{}\" ", &term[..term.floor_char_boundary(TERM_BYTES)]);
    }
    let query = serde_urlencoded::to_string([("q", query.trim_end())]);
    format!(
        "https://github.com/llvm/llvm-project/issues?{}",
        query.unwrap_or_default()
    )
}

/// The longest stretch of a title that stands in LLVM's own message, whatever the input.
fn longest_phrase(title: &str) -> &str {
    let is_placeholder = |word: &str| {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        matches!(word, "N" | "REG" | "NAME") || word.ends_with(".N")
    };
    let (mut start, mut end, mut phrases) = (0, 0, Vec::new());
    for word in title.split_inclusive([' ', '"', '`']) {
        end += word.len();
        // What follows a colon or a quote may be another's words, or a name.
        if is_placeholder(word) || word.ends_with(['"', '`']) || word.ends_with(": ") {
            phrases.push(
                &title[start..if is_placeholder(word) {
                    end - word.len()
                } else {
                    end
                }],
            );
            start = end;
        }
    }
    phrases.push(&title[start..]);
    let longest = phrases.into_iter().max_by_key(|phrase| phrase.len());
    longest
        .unwrap_or_default()
        .trim_matches([' ', '"', '`', ':'])
}

/// Compiler Explorer with `source` and trunk's `llc`, if one run of that shows the failure.
pub(super) fn compiler_explorer(reproducer: &StoredReproducer, source: &str) -> Option<String> {
    let (script, signature) = (reproducer.script().ok()?, &reproducer.failure.signature);
    let compile = first_compilation(&script.steps)?;
    let args = Args::new(&compile.stages[0]);
    // The site asks for assembly, and has no build with a sanitizer.
    let is_shown = matches!(&script.steps[..], [Step::Compile(_)])
        && compile.wrapper != Some(Wrapper::MustCrash)
        && args.value("filetype") != Some("obj")
        && signature.sanitizer().is_none();
    if !is_shown && !reproducer.shows_code() {
        return None;
    }
    let (language, prefix) = match reproducer.language {
        Language::Mir => ("llvm_mir", "mirllc"),
        Language::Ir => ("llvm", "llc"),
    };
    let has_assertions = signature.needs_assertions()
        || script
            .llvm
            .as_ref()
            .is_some_and(|llvm| llvm.ends_with("assertions"));
    let build = if has_assertions {
        "-assertions-trunk"
    } else {
        "trunk"
    };
    let compiler = json!({ "id": format!("{prefix}{build}"), "options": args.without(&["filetype"]).to_string() });
    let state = json!({ "sessions": [{ "id": 1, "language": language, "source": source, "compilers": [compiler] }] });
    let url = format!(
        "https://godbolt.org/clientstate/{}",
        BASE64_URL_SAFE.encode(in_ascii(&state.to_string()))
    );
    (url.len() <= LONGEST_URL).then_some(url)
}

/// The site decodes its state as ASCII.
fn in_ascii(json: &str) -> String {
    let unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7f) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(unit).collect()
}
