//! The opcodes that functions of IR are selected to, taken from a run that is made anyway.

use std::collections::HashMap;

use mirfuzz_llvm::Role;
use mirfuzz_mir::opcodes_in;
use parking_lot::Mutex;

use crate::dumps;

const BANNER: &str = "# *** IR Dump After ";
const END: &str = "\n# End machine code for function ";

#[derive(Debug, Default)]
pub struct Selections(Mutex<HashMap<String, Vec<String>>>);

impl Selections {
    pub(crate) fn option() -> String {
        format!("-print-after={}", Role::EndOfSelection.names()[0])
    }

    /// Returns `log` as it would be without [`Selections::option`]. Of two functions with one name,
    /// the first counts.
    pub(crate) fn take_from(&self, log: &str) -> String {
        let (mut all, mut rest, mut others) = (self.0.lock(), log, String::new());
        while let Some((before, section)) = rest.split_once(BANNER) {
            let Some((dump, end)) = section.split_once(END) else {
                break;
            };
            if let Some((name, body)) = dumps::function_in(dump) {
                let opcodes = || opcodes_in(body).map(str::to_owned).collect();
                all.entry(name.to_owned()).or_insert_with(opcodes);
            }
            others += before;
            rest = end.split_once("\n\n").map_or("", |(_, after)| after);
        }
        others + rest
    }

    pub fn into_map(self) -> HashMap<String, Vec<String>> {
        self.0.into_inner()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dump_gives_its_opcodes_and_leaves_the_log_as_it_was() {
        let dump = "# *** IR Dump After Finalize (finalize-isel) ***:
# Machine code for function f3: IsSSA, TracksLiveness
Frame Objects:
  fi#0: size=4, align=4, at location [SP+8]

bb.0 (%ir-block.0):
  liveins: $edi
  %1:gr32 = nsw IMUL32rri %0:gr32, 3, implicit-def dead $eflags; a.c:1 = 2
  INLINEASM &\"a = b\" [attdialect]
  RET 0, $eax

# End machine code for function f3.

";
        let selections = Selections::default();
        let log = selections.take_from(&format!("warning: one\n{dump}LLVM ERROR: two\n"));
        assert_eq!(log, "warning: one\nLLVM ERROR: two\n");
        assert_eq!(
            selections.into_map()["f3"],
            ["IMUL32rri", "INLINEASM", "RET"]
        );
    }
}
