//! GlobalISel's combiners and legalizer keep the meaning of generic MIR. This needs no emulator.
//!
//! The function before a pass and the one after it are [translated](translate) to IR and
//! evaluated on the same inputs. Before, all that is undefined is left free. After, it is given some
//! value and no flag counts, so that the result is one that the code could really give.

mod translate;

use std::fmt::Write;

use mirfuzz_ir::Module;
use mirfuzz_ir::eval::{Effort, Lane, Lanes, Program, Semantics};
use mirfuzz_mir::Function;

use translate::{Side, Translation};

/// The first function of a comparison, with its trials.
pub struct Generic {
    before: Translation,
    module: Module,
    semantics: Semantics,
    trials: Vec<mirfuzz_ir::eval::Trial>,
}

impl Generic {
    /// The error says what the reference lacks.
    pub fn new(before: &Function, semantics: Semantics, effort: Effort) -> Result<Generic, String> {
        if semantics.layout.is_big_endian {
            return Err("generic MIR is read only for little-endian targets".to_owned());
        }
        let before = Translation::of(before, &semantics.layout, Side::Before)?;
        let module = Module::parse(&before.text);
        let trials = Program::new(&module, "f", semantics.clone())
            .and_then(|program| program.trials(effort));
        Ok(Generic {
            trials: trials.map_err(|stop| stop.to_string())?,
            before,
            module,
            semantics,
        })
    }

    /// An input on which `after` does what the function before may not, with both values.
    pub fn difference(&self, after: &Function) -> Result<Option<String>, String> {
        let after = Translation::of(after, &self.semantics.layout, Side::After(&self.before))?;
        let module = Module::parse(&after.text);
        let exact = Semantics {
            layout: self.semantics.layout.clone(),
            ..Semantics::default()
        };
        let program = Program::new(&module, "f", exact).map_err(|stop| stop.to_string())?;
        let mut stop = None;
        let mut has_run = false;
        for trial in &self.trials {
            let mut input = trial.input.clone();
            match program.run(&mut input) {
                Ok(outcome) if let Some(conflict) = trial.outcome.conflict(&outcome, &input) => {
                    let mut account = self.input(&trial.input.arguments);
                    let callee = conflict.callee.and_then(|callee| program.callee(callee));
                    let place = callee.map_or(conflict.place, |callee| {
                        format!(
                            "${}, from its lowest byte,",
                            callee.name.split('.').nth(1).unwrap_or_default()
                        )
                    });
                    let _ = writeln!(
                        account,
                        "{place} should be {}, and is {}.",
                        conflict.expected, conflict.found
                    );
                    return Ok(Some(account));
                }
                Ok(_) => has_run = true,
                Err(reason) => stop = Some(reason.to_string()),
            }
        }
        stop.filter(|_| !has_run).map_or(Ok(None), Err)
    }

    fn input(&self, arguments: &[Lanes]) -> String {
        let mut text = "The input:\n".to_owned();
        for (parameter, lanes) in self
            .module
            .function("f")
            .iter()
            .flat_map(|function| &function.parameters)
            .zip(arguments)
        {
            let _ = writeln!(
                text,
                "  ${} = {}",
                parameter.name,
                Vec::from_iter(lanes.iter().map(Lane::to_string)).join(", ")
            );
        }
        text
    }
}
