//! The evaluator against LLVM's constant folder, on the inputs that it chooses itself.

use mirfuzz_ir::eval::{Effort, Folding, Program, Semantics};
use mirfuzz_ir::{BinaryOp, FloatOp, FloatPredicate, Format, IntPredicate, Layout, Module};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

use crate::opt;

/// A function of `%a`, `%b` and `%c` of the type `ty`, whose result has the type `result`.
fn function(ty: &str, result: &str, operation: &str) -> String {
    format!(
        "define {result} @f({ty} %a, {ty} %b, {ty} %c) {{\n  %r = {operation}\n  ret {result} %r\n}}"
    )
}

fn call(ty: &str, result: &str, name: &str, arity: usize, more: &str) -> String {
    let arguments = Vec::from_iter(
        ["a", "b", "c"][..arity]
            .iter()
            .map(|name| format!("{ty} %{name}")),
    );
    function(
        ty,
        result,
        &format!("call {result} @llvm.{name}({}{more})", arguments.join(", ")),
    )
}

fn on_integers(width: u32, lanes: u32) -> Vec<String> {
    let (int, wide) = (format!("i{width}"), format!("i{}", 2 * width + 1));
    let (t, vector) = (int.as_str(), format!("<{lanes} x {int}>"));
    let mut all = Vec::from_iter(
        BinaryOp::VARIANTS
            .iter()
            .map(|op| function(t, t, &format!("{op} {t} %a, %b"))),
    );
    all.extend(
        IntPredicate::VARIANTS
            .iter()
            .map(|predicate| function(t, "i1", &format!("icmp {predicate} {t} %a, %b"))),
    );
    all.extend(["zext", "sext"].map(|op| function(t, &wide, &format!("{op} {t} %a to {wide}"))));
    all.push(function(&wide, t, &format!("trunc {wide} %a to {t}")));
    all.extend(["ctpop", "bitreverse"].map(|name| call(t, t, name, 1, "")));
    all.extend(["abs", "ctlz", "cttz"].map(|name| call(t, t, name, 1, ", i1 false")));
    all.extend(["fshl", "fshr"].map(|name| call(t, t, name, 3, "")));
    for sign in ["s", "u"] {
        all.extend(
            ["max", "min", "add.sat", "sub.sat"]
                .map(|name| call(t, t, &format!("{sign}{name}"), 2, "")),
        );
        all.extend(["add", "sub", "mul"].map(|name| {
            call(
                t,
                &format!("{{ {t}, i1 }}"),
                &format!("{sign}{name}.with.overflow"),
                2,
                "",
            )
        }));
        all.push(call(t, "i3", &format!("{sign}cmp"), 2, ""));
    }
    all.extend(
        ["smul.fix", "smul.fix.sat"]
            .map(|name| call(t, t, name, 2, &format!(", i32 {}", width / 2))),
    );
    all.push(call("i48", "i48", "bswap", 1, ""));
    all.extend(
        ["add", "mul", "and", "or", "xor", "smax", "umin"]
            .map(|name| call(&vector, t, &format!("vector.reduce.{name}"), 1, "")),
    );
    let (whole, regrouped) = (
        format!("i{}", lanes * width),
        format!("<{width} x i{lanes}>"),
    );
    all.push(function(
        &vector,
        &whole,
        &format!("bitcast {vector} %a to {whole}"),
    ));
    if width.is_multiple_of(lanes) {
        all.push(function(
            &vector,
            &regrouped,
            &format!("bitcast {vector} %a to {regrouped}"),
        ));
    }
    all.push(function(
        &vector,
        &format!("<2 x {t}>"),
        &format!("shufflevector {vector} %a, {vector} %b, <2 x i32> <i32 {lanes}, i32 0>"),
    ));
    all
}

fn on_floats(format: Format, width: u32) -> Vec<String> {
    let (t, int) = (&*format.to_string(), &*format!("i{width}"));
    let mut all = Vec::from_iter(
        FloatOp::VARIANTS
            .iter()
            .map(|op| function(t, t, &format!("{op} {t} %a, %b"))),
    );
    all.extend(
        FloatPredicate::VARIANTS
            .iter()
            .map(|predicate| function(t, "i1", &format!("fcmp {predicate} {t} %a, %b"))),
    );
    all.push(function(t, t, &format!("fneg {t} %a")));
    all.extend(["fptosi", "fptoui"].map(|op| function(t, int, &format!("{op} {t} %a to {int}"))));
    all.extend(["sitofp", "uitofp"].map(|op| function(int, t, &format!("{op} {int} %a to {t}"))));
    all.extend(["fptosi.sat", "fptoui.sat"].map(|name| call(t, int, name, 1, "")));
    for other in Format::VARIANTS
        .iter()
        .filter(|other| other.width() != format.width())
    {
        let op = if other.width() > format.width() {
            "fpext"
        } else {
            "fptrunc"
        };
        all.push(function(
            t,
            &other.to_string(),
            &format!("{op} {t} %a to {other}"),
        ));
    }
    all.extend(
        [
            "fabs",
            "floor",
            "ceil",
            "trunc",
            "round",
            "roundeven",
            "rint",
            "sqrt",
        ]
        .map(|name| call(t, t, name, 1, "")),
    );
    all.extend(
        ["copysign", "minnum", "maxnum", "minimum", "maximum"].map(|name| call(t, t, name, 2, "")),
    );
    all.push(call(t, t, "fma", 3, ""));
    all.push(call(t, t, "ldexp", 1, ", i32 -13"));
    all.push(call(t, &format!("{{ {t}, i32 }}"), "frexp", 1, ""));
    all.extend([0x1a5, 0x25a].map(|mask| call(t, "i1", "is.fpclass", 1, &format!(", i32 {mask}"))));
    all
}

fn compare(functions: Vec<String>, layout: &str, seed: u64) -> Result<(), TestCaseError> {
    let mut folding = Folding::default();
    for (number, text) in functions.iter().enumerate() {
        // LLVM mends the types in the name of an intrinsic, but each needs a name of its own.
        let module = Module::parse(text).renamed(|symbol| {
            symbol
                .name
                .starts_with("llvm.")
                .then(|| format!("{}.i{number}", symbol.name))
        });
        let semantics = Semantics {
            layout: Layout::parse(layout),
            ..Semantics::default()
        };
        let program = Program::new(&module, "f", semantics)?;
        let trials = program.trials(Effort { inputs: 8, seed });
        for trial in trials.map_err(|stop| TestCaseError::fail(format!("{stop}: {text}")))? {
            folding.add(&program, &trial.input)?;
        }
    }
    let opinion = folding.opinion(&opt(&["-passes=instsimplify"], &folding.module()));
    prop_assert!(
        opinion.disagreements.is_empty(),
        "{}",
        opinion.disagreements.join("\n")
    );
    prop_assert!(
        opinion.agreed > 4 * opinion.unfolded.len(),
        "{:#?}",
        opinion.unfolded
    );
    Ok(())
}

fn widths() -> impl Strategy<Value = u32> {
    prop_oneof![2..=66u32, Just(128), 67..300u32]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 18, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn integers_are_as_the_folder_has_them(width in widths(), lanes in 1..6u32, layout in "[eE]", seed: u64) {
        compare(on_integers(width, lanes), &layout, seed)?;
    }

    #[test]
    fn floats_are_as_the_folder_has_them(format in proptest::sample::select(Format::VARIANTS), width in widths(), seed: u64) {
        compare(on_floats(format, width), "e", seed)?;
    }
}
