//! The passes, coarse to fine. A new pass is one function and one line in [`PASSES`].
//!
//! A pass asks the [`Picker`] about each of its sites, and cuts where the answer is yes. It returns
//! `None` if the result would not be valid.

mod blocks;
mod branches;
mod bundles;
mod functions;
mod implicit_uses;
mod instructions;
mod ir_module;
mod keys;
mod operands;
mod references;
mod renumber;
mod rewire;
mod tables;

use mirfuzz_mir::{Function, Module};

use crate::facts::Facts;
use crate::picker::Picker;
use Edit::{Each, Together, Whole};
use Stage::{Code, Detail, Finish, Numbers, Undefined};
use Sweep::{AllFirst, Singly};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// What makes every later test cheaper. It runs once.
    Module,
    Code,
    /// Cuts that seldom work, and so wait until there are few sites.
    Detail,
    /// The last resort of undefined values.
    Undefined,
    /// What makes the file shorter and not the code.
    Finish,
    Numbers,
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    Whole(fn(&mut Module, &Facts, &mut Picker) -> Option<()>),
    Each(fn(&mut Function, &Facts, &mut Picker) -> Option<()>),
    /// One site, which stands for every site of these edits. It saves a test for each.
    Together(&'static [Edit]),
}

/// How many sites of a pass are cut at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sweep {
    /// All, and half as many in each later sweep.
    Halving,
    /// The same, but each sweep first tries all: other passes keep making sites that mostly work.
    AllFirst,
    /// One, since the sites are alternatives.
    Singly,
}

#[derive(Debug)]
pub(crate) struct Pass {
    pub(crate) stage: Stage,
    pub(crate) name: &'static str,
    edit: Edit,
    pub(crate) sweep: Sweep,
    /// Whether a result of the same size is progress. Such a pass must be idempotent.
    pub(crate) renames: bool,
}

const fn pass(stage: Stage, name: &'static str, edit: Edit) -> Pass {
    Pass {
        stage,
        name,
        edit,
        sweep: Sweep::Halving,
        renames: false,
    }
}

/// What hardly any failure depends on.
const CLUTTER: Edit = Together(&[
    Whole(keys::comments),
    Each(keys::defaults),
    Each(keys::registers),
    Each(references::debug_info),
    Each(references::names),
    Whole(ir_module::bodies),
]);

const TRIMMINGS: Edit = Together(&[
    CLUTTER,
    Each(keys::successors),
    Each(operands::flags),
    Each(operands::memory),
    Each(tables::unused),
    Each(tables::live_ins),
    Each(keys::others),
    Whole(ir_module::unused),
    Whole(ir_module::whole),
    Each(renumber::renumber),
]);

pub(crate) static PASSES: &[Pass] = &[
    pass(Stage::Module, "functions", Whole(functions::remove)),
    pass(Stage::Module, "clutter", CLUTTER),
    pass(Code, "early returns", Each(branches::exit)),
    pass(Code, "branches", Each(branches::go_on)),
    pass(Code, "branches", Each(branches::skip)),
    pass(Code, "slices", Each(instructions::slices)),
    pass(Code, "merging blocks", Each(blocks::merge)).by(AllFirst),
    pass(Code, "forwarding", Each(instructions::forward)),
    pass(Code, "empty blocks", Each(blocks::bypass)).by(AllFirst),
    pass(Detail, "implicit uses", Each(implicit_uses::gather)).by(AllFirst),
    pass(Detail, "implicit uses", Each(implicit_uses::absorb)),
    pass(Detail, "unreachable blocks", Each(blocks::unreachable)),
    pass(Detail, "jumps", Each(branches::fall)).by(AllFirst),
    pass(Detail, "branches", Each(branches::repeat)),
    pass(Detail, "branches", Each(branches::leave_condition)),
    pass(Detail, "bundles", Each(bundles::open)),
    pass(Detail, "copies", Each(instructions::copies)),
    pass(Detail, "instructions", Each(instructions::alone)),
    pass(Detail, "implicit operands", Each(operands::implicit)),
    pass(Detail, "rewiring", Each(rewire::rewire)).by(Singly),
    pass(
        Undefined,
        "implicit definitions",
        Each(rewire::implicit_defs),
    ),
    pass(Undefined, "undef operands", Each(instructions::undefine)),
    pass(Finish, "trimmings", TRIMMINGS),
    pass(Finish, "comments", Whole(keys::comments)),
    pass(Finish, "default keys", Each(keys::defaults)),
    pass(Finish, "debug information", Each(references::debug_info)),
    pass(Finish, "references to IR", Each(references::names)),
    pass(Finish, "memory operands", Each(operands::memory)),
    pass(Finish, "tables", Each(tables::unused)),
    pass(Finish, "IR module", Whole(ir_module::whole)),
    pass(Finish, "IR bodies", Whole(ir_module::bodies)),
    pass(Finish, "IR globals", Whole(ir_module::unused)),
    pass(Finish, "IR attributes", Whole(ir_module::attributes)),
    pass(Finish, "functions", Whole(functions::remove)),
    pass(Finish, "live-ins", Each(tables::live_ins)),
    pass(Finish, "keys", Each(keys::others)),
    pass(Finish, "register table", Each(keys::registers)),
    pass(Finish, "successors", Each(keys::successors)),
    pass(Finish, "flags", Each(operands::flags)),
    pass(Finish, "immediates", Each(operands::immediates)),
    Pass {
        renames: true,
        ..pass(Numbers, "numbering", Each(renumber::renumber))
    },
];

impl Pass {
    const fn by(self, sweep: Sweep) -> Pass {
        Pass { sweep, ..self }
    }

    pub(crate) fn apply(
        &self,
        module: &mut Module,
        facts: &Facts,
        picker: &mut Picker,
    ) -> Option<()> {
        self.edit.apply(module, facts, picker)
    }
}

impl Edit {
    fn apply(self, module: &mut Module, facts: &Facts, picker: &mut Picker) -> Option<()> {
        match self {
            Whole(edit) => edit(module, facts, picker),
            Each(edit) => {
                let mut functions = module.functions.iter_mut();
                functions.try_for_each(|function| edit(function, facts, picker))
            }
            Together(edits) if picker.pick() => edits
                .iter()
                .try_for_each(|edit| edit.apply(module, facts, &mut Picker::all())),
            Together(_) => Some(()),
        }
    }
}
