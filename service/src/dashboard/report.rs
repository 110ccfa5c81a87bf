//! A draft of a bug report for LLVM, in Markdown, for a person to review and file.

use mirfuzz_finding::Failure;

use crate::model::Detail;
use crate::{StoredReproducer, limits};

/// GitHub takes 65,536 characters.
const INLINE_BYTES: usize = 40_000;
const LOG_BYTES: usize = 6000;

pub(super) fn draft(
    detail: &Detail,
    reproducer: &StoredReproducer,
    file: &str,
    command: Option<&str>,
) -> String {
    let Failure { signature, log, .. } = &reproducer.failure;
    let mut log = gist(log).to_owned();
    limits::clip(&mut log, LOG_BYTES);
    let results = detail.results.iter().map(|result| {
        let assertions = if result.assertions { "with" } else { "without" };
        let (version, target) = (code(&result.version), code(&result.target));
        format!(
            "- LLVM {version} {assertions} assertions, {target}: {}\n",
            result.verdict()
        )
    });
    let source = match reproducer.text.len() {
        ..=INLINE_BYTES => format!("`{file}`:\n\n{}", block("yaml", &reproducer.text)),
        _ => format!("`{file}` is attached."),
    };
    let mut parts = vec![
        format!("# {}: {}", code(&signature.pass), code(&signature.title)),
        format!(
            "This was found by a fuzzer (mirfuzz, `{}` oracle) in generated Machine IR. \
             It has not been seen in code compiled from source.",
            signature.oracle
        ),
        source,
    ];
    parts.extend(command.map(|command| block("sh", command)));
    parts.extend([block("", &log), results.collect()]);
    parts.join("\n\n")
}

/// The log from LLVM's complaint on. Before it, the verifier dumps the whole function.
pub(super) fn gist(log: &str) -> &str {
    log[log.find("*** Bad machine code").unwrap_or(0)..].trim()
}

/// More backticks than any run of them in the text, so that the text cannot end its own quotation.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

fn code(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!(
        "{fence}{pad}{}{pad}{fence}",
        text.replace(char::is_control, " ")
    )
}

#[test]
fn text_cannot_end_its_own_quotation() {
    assert_eq!(block("", "a\n```\nb"), "````\na\n```\nb\n````");
    assert_eq!(code("`@all\n# x"), "`` `@all # x ``");
}
