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

#[test]
fn text_cannot_end_its_own_quotation() {
    assert_eq!(block("", "a\n```\nb"), "````\na\n```\nb\n````");
    assert_eq!(code("`@all\n# x"), "`` `@all # x ``");
}
