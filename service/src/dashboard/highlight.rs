//! Colouring one line of MIR. It goes by the look of each word, so it takes any text: a file, a
//! dump between passes, or assembly.

/// A CSS class, which is empty for plain text, and the text.
pub(super) type Span<'a> = (&'static str, &'a str);

const FLAGS: &[&str] = &[
    "dead",
    "debug-use",
    "def",
    "early-clobber",
    "frame-destroy",
    "frame-setup",
    "implicit",
    "implicit-def",
    "internal",
    "killed",
    "nofpexcept",
    "renamable",
    "tied-def",
    "undef",
];

pub(super) fn spans(line: &str) -> Vec<Span<'_>> {
    let mut spans: Vec<Span> = Vec::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let (word, after) = rest.split_at(word_length(first, rest));
        let class = match first {
            '#' | ';' if spans.iter().all(|(_, text)| text.trim().is_empty()) || first == ';' => {
                spans.push(("comment", rest));
                break;
            }
            _ if word.trim_start_matches('%').starts_with("bb.") => "block",
            '%' if word[1..].starts_with(|c: char| c.is_ascii_digit()) => "virtual",
            '%' | '@' => "symbol",
            '$' => "physical",
            '0'..='9' => "number",
            _ if FLAGS.contains(&word) => "flag",
            _ if first.is_ascii_alphabetic() && after.starts_with(':') => "key",
            _ if looks_like_opcode(word) && spans.iter().all(|(class, _)| *class != "opcode") => {
                "opcode"
            }
            _ => "",
        };
        spans.push((class, word));
        rest = after;
    }
    spans
}

fn word_length(first: char, text: &str) -> usize {
    let in_word = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let starts_word = |c: char| in_word(c) || "%$@#;".contains(c);
    let tail = &text[first.len_utf8()..];
    let length = if starts_word(first) {
        tail.find(|c| !in_word(c))
    } else {
        tail.find(starts_word)
    };
    first.len_utf8() + length.unwrap_or(tail.len())
}

/// Register classes and flags are in lower case. Opcodes are not, even `t2ADDri`.
fn looks_like_opcode(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.contains(|c: char| c.is_ascii_uppercase())
}

/// The opcode and the registers, which survive the differences between a file and LLVM's dumps.
pub(super) struct Outline<'a> {
    pub(super) opcode: &'a str,
    pub(super) registers: Vec<&'a str>,
}

impl<'a> Outline<'a> {
    pub(super) fn of(spans: &[Span<'a>]) -> Option<Outline<'a>> {
        let (_, opcode) = spans.iter().find(|(class, _)| *class == "opcode")?;
        let registers = spans
            .iter()
            .filter(|(class, _)| matches!(*class, "virtual" | "physical"));
        Some(Outline {
            opcode,
            registers: registers.map(|(_, text)| *text).collect(),
        })
    }
}

#[test]
fn spans_cover_the_line_and_name_its_parts() {
    let line = "  undef %4.sub0:vreg_64 = t2ADDri killed $r0, 14, %bb.1 ; é <b>";
    let spans = spans(line);
    assert_eq!(
        spans.iter().map(|(_, text)| *text).collect::<String>(),
        line
    );
    let classes: Vec<_> = spans
        .iter()
        .map(|(class, _)| *class)
        .filter(|class| !class.is_empty())
        .collect();
    assert_eq!(
        classes,
        [
            "flag", "virtual", "opcode", "flag", "physical", "number", "block", "comment"
        ]
    );
}
