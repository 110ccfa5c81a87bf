//! What the folder cannot tell: poison, undefined behaviour, freedom, memory and events.

use mirfuzz_ir::eval::{Effort, Evaluated, Event, Input, Lane, Outcome, Program, Semantics, Stop};
use mirfuzz_ir::{Flags, Int, Layout, Module};

fn run(layout: &str, text: &str) -> Evaluated<Outcome> {
    let mut layout = Layout::parse(layout);
    layout.vscale = 2;
    Program::new(
        &Module::parse(text),
        "f",
        Semantics {
            layout,
            ..Semantics::default()
        },
    )?
    .run(&mut Input::default())
}

/// `body` has its instructions apart by `;`, and defines `%r`.
fn result(layout: &str, ty: &str, body: &str) -> String {
    let text = format!(
        "define {ty} @f() {{\n{}\nret {ty} %r\n}}",
        body.replace(';', "\n")
    );
    let lane = |lane: &Lane| match lane {
        Lane::Bits(bits) => format!("{:x}", bits.unsigned()),
        Lane::Loose(loose) => format!("{:x}?{:x}", loose.0.unsigned(), loose.1.unsigned()),
        Lane::Nan { .. } => "NaN".to_owned(),
        other => format!("{other:?}"),
    };
    match run(layout, &text) {
        Ok(outcome) => Vec::from_iter(outcome.result.iter().map(lane)).join(" "),
        Err(Stop::Undefined(_)) => "undefined".to_owned(),
        Err(stop) => stop.to_string(),
    }
}

#[test]
fn results_are_the_sets_that_the_language_allows() {
    let rows = [
        (
            "<2 x i8>",
            "%r = add nsw <2 x i8> <i8 127, i8 1>, <i8 1, i8 1>",
            "Poison 2",
        ),
        ("i8", "%r = shl i8 1, 8", "Poison"),
        ("i8", "%r = lshr exact i8 3, 1", "Poison"),
        ("i8", "%r = or disjoint i8 3, 1", "Poison"),
        ("i8", "%r = trunc nuw i16 256 to i8", "Poison"),
        ("i8", "%r = udiv i8 1, 0", "undefined"),
        ("i8", "%r = udiv i8 1, undef", "undefined"),
        ("i8", "%r = srem i8 -128, -1", "undefined"),
        ("i8", "%r = and i8 undef, 15", "0?f"),
        ("i8", "%r = and i8 poison, 0", "Poison"),
        ("i8", "%f = freeze i8 poison; %r = or i8 %f, 1", "1?fe"),
        ("i8", "%f = freeze i8 poison; %r = sub i8 %f, %f", "0"),
        ("i8", "%r = select i1 true, i8 1, i8 poison", "1"),
        ("i8", "%r = select i1 undef, i8 1, i8 3", "1?2"),
        (
            "i8",
            "br i1 poison, label %a, label %a; a:; %r = add i8 0, 0",
            "undefined",
        ),
        ("i8", "%r = fptoui float 256.0 to i8", "Poison"),
        ("half", "%r = fdiv half 0.0, 0.0", "NaN"),
        ("half", "%r = fdiv nnan half 0.0, 0.0", "Poison"),
        ("half", "%r = fmul nsz half 0.0, 2.0", "0?8000"),
        ("half", "%r = fdiv arcp half 1.0, 3.0", "0?ffff"),
        ("half", "%r = fadd reassoc half 1.0, 2.0", "4200"),
        ("half", "%r = fmul contract half 0xH3C01, 0xH3C01", "0?ffff"),
        (
            "half",
            "%r = call half @llvm.minnum.f16(half 0.0, half -0.0)",
            "0?8000",
        ),
        ("i8", "%p = alloca i8; %r = load i8, ptr %p", "0?ff"),
        (
            "i2",
            "%p = alloca i8; store i2 1, ptr %p; %r = load i2, ptr %p",
            "1",
        ),
        ("i2", "%p = alloca i8; %r = load i2, ptr %p", "Poison"),
        (
            "i2",
            "%p = alloca half; store i2 1, ptr %p; %n = fdiv half 0.0, 0.0; store half %n, ptr %p; %r = load i2, ptr %p",
            "Poison",
        ),
        (
            "i16",
            "%p = alloca i8; %r = load i16, ptr %p, align 1",
            "undefined",
        ),
        (
            "i16",
            "%p = alloca i16, align 1; %r = load i16, ptr %p, align 2",
            "undefined",
        ),
        (
            "i8",
            "%p = alloca i8; store i8 9, ptr %p; %r = load i8, ptr %p, !range !{i8 0, i8 9}",
            "Poison",
        ),
        (
            "i8",
            "%p = alloca i8; store i8 1, ptr %p; call void @llvm.lifetime.start.p0(ptr %p); %r = load i8, ptr %p",
            "undefined",
        ),
        (
            "ptr",
            "%p = alloca i8; %r = getelementptr inbounds i8, ptr %p, i64 2",
            "Poison",
        ),
        (
            "i8",
            "%p = alloca ptr; %q = alloca i8; store i8 7, ptr %q; store ptr %q, ptr %p; %s = load ptr, ptr %p; %r = load i8, ptr %s",
            "7",
        ),
        (
            "<vscale x 2 x i8>",
            "%r = call <vscale x 2 x i8> @llvm.stepvector.nxv2i8()",
            "0 1 2 3",
        ),
        (
            "<2 x i8>",
            "%r = call <2 x i8> @llvm.vp.udiv.v2i8(<2 x i8> splat (i8 6), <2 x i8> <i8 2, i8 0>, <2 x i1> splat (i1 true), i32 1)",
            "3 Poison",
        ),
        (
            "i8",
            "%r = call i8 @llvm.next.month.i8()",
            "the reference does not know llvm.next.month",
        ),
        (
            "i8",
            "br label %a; a:; br label %a; b:; %r = add i8 0, 0",
            "it runs too long, or needs too much memory",
        ),
    ];
    for (ty, body, expected) in rows {
        assert_eq!(result("e", ty, body), expected, "{body}");
    }
}

#[test]
fn memory_has_both_byte_orders() {
    let body = "%p = alloca i16; store i16 u0x1234, ptr %p; %r = load <2 x i8>, ptr %p, align 1";
    assert_eq!(
        [result("e", "<2 x i8>", body), result("E", "<2 x i8>", body)],
        ["34 12", "12 34"]
    );
    let body = "%p = alloca i8; store <3 x i1> <i1 1, i1 0, i1 0>, ptr %p; %r = load i8, ptr %p";
    assert_eq!(
        [result("e", "i8", body), result("E", "i8", body)],
        ["1?f8", "4?f8"]
    );
}

#[test]
fn calls_and_ordered_accesses_are_events() {
    let text = "declare i8 @g(i8)\ndefine void @f(ptr %p) {\n%v = load volatile i16, ptr %p\n%w = load i8, ptr %p\n%r = call i8 @g(i8 5)\nret void\n}";
    let events = run("e", text).unwrap().events;
    let five = Lane::from(Int::new(8, 5u8));
    assert!(
        matches!(&events[..], [Event::Access { reads: true, writes: false, bytes: 2 }, Event::Call { arguments, .. }] if arguments[0][0] == five)
    );
}

#[test]
fn inputs_are_sought_until_each_branch_has_gone_both_ways() {
    let text = "define i8 @f(ptr %p) {\n%v = load i64, ptr %p\n%c = icmp eq i64 %v, 81985529216486895\nbr i1 %c, label %a, label %b\na:\nret i8 1\nb:\nret i8 0\n}";
    let module = Module::parse(text);
    let program = Program::new(&module, "f", Semantics::default()).unwrap();
    let trials = program
        .trials(Effort {
            inputs: 16,
            seed: 0,
        })
        .unwrap();
    assert!(
        trials
            .iter()
            .any(|trial| trial.outcome.result[0] == Int::new(8, 1u8).into())
    );
    for mut trial in trials {
        assert_eq!(program.run(&mut trial.input), Ok(trial.outcome));
    }
}

#[test]
fn the_options_of_llc_and_the_attributes_of_a_function_both_relax_it() {
    let text = "define float @f() \"no-infs-fp-math\"=\"true\" {\n ret float 0.0\n}";
    let (module, fast_math) = (Module::parse(text), Flags::NNAN);
    let program = Program::new(
        &module,
        "f",
        Semantics {
            fast_math,
            ..Semantics::default()
        },
    );
    assert_eq!(
        program.unwrap().semantics.fast_math,
        Flags::NNAN | Flags::NINF
    );
}
