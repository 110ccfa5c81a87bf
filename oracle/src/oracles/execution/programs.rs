//! Reads the findings that the first release stored. They are MIR, with the steps of a generated
//! program in comments, from which its IR can be made again.

use mirfuzz_generator::{Call, Listing, Program, Target};
use mirfuzz_llvm::Language;

use crate::Batch;

fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines()
        .filter_map(move |line| line.strip_prefix('#')?.trim().strip_prefix(key))
}

pub(super) fn as_ir(file: &Batch) -> Option<Batch> {
    let text = (file.is_file() && file.language == Language::Mir).then(|| file.text())?;
    let words = values(&text, "PROGRAM: ").next()?.split_whitespace();
    let mut words = words.map(|word| u64::from_str_radix(word, 16).ok());
    let triple = file.args.value("mtriple")?;
    let listing = Listing {
        program: Program {
            target: Target::all()
                .into_iter()
                .find(|target| target.triple() == triple)?,
            style: words.next()??,
            steps: words.take(Program::MOST_STEPS).collect::<Option<_>>()?,
        },
        calls: values(&text, "CALL: ")
            .map(Call::read)
            .collect::<Option<_>>()?,
        omitted: values(&text, "OMITTED: ")
            .flat_map(str::split_whitespace)
            .map(|word| word.parse().ok())
            .collect::<Option<_>>()?,
    };
    let ir = Program::PRELUDE.to_owned() + &listing.definition("f");
    Some(Batch {
        language: Language::Ir,
        ..file.with_mir(file.args.clone(), ir)
    })
}
