//! Quoting anyone's text in Markdown.

/// More backticks than any run of them in the text, so that the text cannot end its own quotation.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

pub(super) fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

pub(super) fn code(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!(
        "{fence}{pad}{}{pad}{fence}",
        text.replace(char::is_control, " ")
    )
}

/// As it is, if it can mention nobody and link nowhere. Otherwise as code.
pub(super) fn prose(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " -_,.:'()/+=>!?`".contains(c);
    let is_closed = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    match text.chars().all(is_plain) && is_closed && !text.contains("://") {
        true => text.to_owned(),
        false => code(text),
    }
}

#[test]
fn text_cannot_end_its_own_quotation() {
    assert_eq!(block("", "a\n```\nb"), "````\na\n```\nb\n````");
    assert_eq!(code("`@all\n# x"), "`` `@all # x ``");
    assert_eq!(
        ["in `icmp`", "@all", "#1"].map(prose),
        ["in `icmp`", "`@all`", "`#1`"]
    );
}
