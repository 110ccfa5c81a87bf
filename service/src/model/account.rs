//! What wrong code does, read from the sentences in which an oracle says it.

use mirfuzz_finding::Failure;

#[derive(Debug, PartialEq)]
pub(crate) struct Account<'a> {
    /// A line for each argument and each stretch of memory. A symbolic check has none.
    pub(crate) input: Vec<&'a str>,
    /// The block and the instruction that meet the wrong value.
    pub(crate) place: Option<&'a str>,
    /// Such as `The result` or `$w13`.
    pub(crate) subject: &'a str,
    pub(crate) expected: &'a str,
    pub(crate) actual: &'a str,
}

impl Account<'_> {
    pub(crate) fn of(failure: &Failure) -> Option<Account<'_>> {
        // A run says more than the symbolic check before it.
        let run = failure.log.rsplit(Failure::WHEN_RUN).next()?;
        let lines = failure.is_wrong_code().then(|| run.lines())?;
        let input = lines
            .clone()
            .skip_while(|line| !line.starts_with("The input"))
            .skip(1);
        let mut followed = lines.clone().zip(lines.clone().skip(1).chain([""]));
        let (subject, expected, actual) = followed.find_map(|(line, next)| {
            let (subject, rest) = line.split_once(" should ")?;
            let (expected, actual) = match next.strip_prefix("but ") {
                Some(actual) => (rest, actual),
                None => rest.strip_suffix('.')?.rsplit_once(", and ")?,
            };
            Some((subject, expected, actual))
        })?;
        let is_place = |line: &&str| line.starts_with("In bb.");
        Some(Account {
            input: input.map_while(|line| line.strip_prefix("  ")).collect(),
            place: failure
                .log
                .lines()
                .find(is_place)
                .and_then(|line| line.strip_prefix("In ")),
            subject,
            expected: without(["be ", "hold "], expected),
            actual: without(["is ", "it holds "], actual),
        })
    }
}

fn without<'a>(verbs: [&str; 2], text: &'a str) -> &'a str {
    verbs
        .iter()
        .find_map(|verb| text.strip_prefix(verb))
        .unwrap_or(text)
}
