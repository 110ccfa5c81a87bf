//! A message as the title of a finding: without what differs between its crashes.

/// Enough to tell messages apart; a longer one goes on to print an instruction.
const MAX_TITLE: usize = 160;

pub(crate) const NAME: &str = "NAME";

/// `message` without what differs between two inputs that meet the same bug.
pub(crate) fn generalize(message: &str) -> String {
    let message = message.split(" in function").next().unwrap_or(message);
    let message = message.split(" (in function").next().unwrap_or(message);
    let message = message.split(" <MCOperand ").next().unwrap_or(message);
    // The parser misses a definition for the same reason as a use.
    let message = message.replace("'implicit-def ", "'implicit ");
    let words: Vec<String> = message.split_whitespace().map(generalize_word).collect();
    clip(&words.join(" ")).to_owned()
}

fn generalize_word(word: &str) -> String {
    let core = word.trim_matches(|c: char| "()[]<>,.:;!'\"`#".contains(c));
    let has_digit = core.contains(|c: char| c.is_ascii_digit());
    let is_number = core
        .trim_start_matches('-')
        .starts_with(|c: char| c.is_ascii_digit());
    let is_register_name = has_digit && !core.contains(|c: char| c.is_ascii_lowercase());
    let placeholder = match core.chars().next() {
        Some('%') if let Some((table, _)) = core.split_once('.').filter(is_table_entry) => {
            return word.replacen(core, &format!("{table}.N"), 1);
        }
        Some('%') if core.starts_with("%llvm.") => return word.to_owned(),
        Some('%' | '$') => "REG",
        Some('@') => NAME,
        Some(first) if word.matches('\'').count() == 2 && first.is_alphanumeric() => NAME,
        // `64-bit` is a word.
        _ if is_number && !core[1..].contains('-') => "N",
        _ if is_register_name => "REG",
        _ => return word.to_owned(),
    };
    word.replacen(core, placeholder, 1)
}

/// Such as `%const.3`, but not `%3.sub0`.
fn is_table_entry((table, _): &(&str, &str)) -> bool {
    ["%bb", "%const", "%fixed-stack", "%jump-table", "%stack"].contains(table)
}

pub(crate) fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TITLE)]
}
