//! Links to other sites. Making one needs no network.

use base64::prelude::{BASE64_URL_SAFE, Engine};
use mirfuzz_finding::Signature;
use mirfuzz_finding::script::{Input, Step};
use mirfuzz_llvm::Args;
use serde_json::json;

use crate::{Language, StoredReproducer};

/// Web servers commonly refuse a request line of over 8 KiB.
const LONGEST_URL: usize = 8000;
/// GitHub refuses a search of over 256 characters.
const SEARCHED_CHARACTERS: usize = 200;

/// LLVM's issues, open and closed, that have the message.
pub(crate) fn duplicate_search(signature: &Signature) -> String {
    let words = signature
        .title
        .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '\'');
    // These stand for what differs between inputs.
    let words = words.filter(|word| !matches!(*word, "" | "N" | "REG"));
    let words: String = Vec::from_iter(words)
        .join(" ")
        .chars()
        .take(SEARCHED_CHARACTERS)
        .collect();
    let query = serde_urlencoded::to_string([("q", format!("is:issue {words}"))]);
    format!(
        "https://github.com/llvm/llvm-project/issues?{}",
        query.unwrap_or_default()
    )
}

/// Compiler Explorer with the file, and trunk's `llc` for each `RUN:` line that reads the file.
pub(super) fn compiler_explorer(reproducer: &StoredReproducer) -> Option<String> {
    let (language, compiler) = match reproducer.language {
        Language::Mir => ("llvm_mir", "mirllctrunk"),
        Language::Ir => ("llvm", "llctrunk"),
    };
    let text = reproducer.text.trim_start_matches('\u{feff}');
    let steps = reproducer.script().ok()?.steps.into_iter();
    let compilers = Vec::from_iter(steps.filter_map(|step| match step {
        Step::Compile(compile) if compile.input == Input::Source => {
            let options = Args::new(compile.stages.first()?).without(&["filetype"]);
            Some(json!({ "id": compiler, "options": options.to_string() }))
        }
        _ => None,
    }));
    let state = json!({ "sessions": [{ "id": 1, "language": language, "source": text, "compilers": compilers }] });
    let url = format!(
        "https://godbolt.org/clientstate/{}",
        BASE64_URL_SAFE.encode(in_ascii(&state.to_string()))
    );
    (!compilers.is_empty() && url.len() <= LONGEST_URL).then_some(url)
}

/// The site decodes its state as ASCII.
fn in_ascii(json: &str) -> String {
    let unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7f) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(unit).collect()
}
