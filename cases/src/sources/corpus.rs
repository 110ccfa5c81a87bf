//! One of the user's files, under its own command.

use mirfuzz_generator::Dice;
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::Module;
use mirfuzz_oracle::Batch;

use crate::corpus::File;
use crate::{Cases, Error, Maker, Plan};

pub(super) fn draw(maker: Maker<'_>, plan: &Plan, dice: &mut Dice) -> Result<Cases, Error> {
    let files = maker.corpus.map_or(&[][..], |corpus| &corpus.files);
    let Some(file) = dice.pick(files) else {
        return Ok(Cases::new(
            plan,
            Batch::new(Args::default(), None, Vec::new()),
        ));
    };
    let (args, _) = maker.cx.llvm.allowed(&file.commands[0])?;
    let batch = Batch::file(maker.cx.overriding(args)?, file.language, &*file.text);
    // A function's own attributes may give it instructions that the command's subtarget lacks.
    let flags = file.commands[0].target();
    let is_kin = |other: &&File| {
        other.language == Language::Mir
            && !flags.is_empty()
            && other.commands[0].target() == flags
            && !other.text.contains("\"target-")
    };
    let kin = Vec::from_iter(files.iter().filter(is_kin));
    let donor = dice
        .pick(&kin)
        .and_then(|donor| Module::parse(&donor.text).ok());
    Ok(Cases {
        target: file.target.clone(),
        parent: Some(file.name.clone()),
        donors: donor.unwrap_or_default().functions,
        ..Cases::new(plan, batch)
    })
}
