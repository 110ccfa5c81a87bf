//! What is read from the IR module.

use mirfuzz_mir::{IrName, Module, Outline};

const IR: &str = r#"
; define void @commented() {
target triple = "riscv64"
@"a b" = global ptr blockaddress(@f, %next)
declare void @declared() #0
@after = global i8 0
define fastcc { i32, i32 } @f(ptr %p, { i8 } %q) #1 "own"="1" personality ptr @routine !dbg !1 { %x = alloca i8
br label %"odd name"
"odd name": br label %next
next: unreachable }
define void @g() { ret void }
attributes #0 = { "target-cpu"="other" }
attributes #1 = { nounwind "target-features"="+v,-c" "flag" }
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DISubprogram(name: "f")
"#;

fn named(name: &str) -> IrName {
    IrName::Named(name.into())
}

#[test]
fn names_and_attributes_are_found_however_the_ir_is_laid_out() {
    let ir = Outline::of(&Module {
        ir: Some(IR.to_owned()),
        ..Module::default()
    });
    assert_eq!(ir.triple(), Some("riscv64"));
    assert!(
        ["a b", "declared", "after", "f"]
            .iter()
            .all(|name| ir.has_global(&named(name)))
    );
    assert!(!ir.has_global(&named("commented")));
    assert_eq!(
        [0, 1, 2].map(|id| ir.metadata_kind(id)),
        [Some(""), Some("DISubprogram"), None]
    );
    assert!(ir.takes_address(&"f".into(), &named("next")));

    let [f, g] = ["f", "g"].map(|name| ir.function(&named(name)).unwrap());
    let attributes = ["target-features", "own", "flag", "target-cpu"].map(|key| f.attribute(key));
    assert_eq!(attributes, [Some("+v,-c"), Some("1"), Some(""), None]);
    assert!(f.has_own_convention() && f.has_debug_info() && f.personality() == Some("routine"));
    assert!(
        f.has_block(&named("odd name")) && f.has_value(&named("q")) && !f.has_block(&named("x"))
    );
    assert!(!g.has_own_convention() && !g.has_debug_info() && !g.has_value(&named("x")));
    assert!(g.has_block(&IrName::Slot(0)) && !g.has_block(&IrName::Slot(10)));
}
