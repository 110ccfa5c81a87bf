//! What `simplify` must not drop.

use mirfuzz_mir::Module;

const NEEDED: &str = "\
---
name:            f
isSSA:           false
calleeSavedRegisters: []
frameInfo:
  maxCallFrameSize: 0
machineFunctionInfo:
  hasRedZone:      false
registers:
  - { id: 0, class: gr32, preferred-register: '%1' }
  - { id: 1, class: gr32 }
  - { id: 2, class: gr32 }
  - { id: 3, class: 'no word' }
liveins:
  - { reg: '$edi', virtual-reg: '%2' }
stack:
  - { id: 0, size: 4, local-offset: 0, callee-saved-restored: false }
body:             |
  bb.0:
    successors: %bb.2(0x00000001), %bb.1(0x00000002)

    JCC %bb.2
    JMP %bb.1

  bb.1:
    successors:

    CALL &abort

  bb.2:
    RET
...
";

fn simplified(text: &str) -> String {
    let mut module = Module::parse(text).unwrap();
    module.simplify();
    module.to_string()
}

#[test]
fn what_llvm_would_fill_in_otherwise_stays() {
    assert_eq!(simplified(NEEDED), NEEDED);
}

#[test]
fn even_weights_and_then_spelled_out_successors_go() {
    let even = simplified(&NEEDED.replace("0x00000001", "0x00000002"));
    assert!(even.contains("  bb.0:\n    JCC"), "{even}");
}

#[test]
fn a_register_without_a_definition_gets_its_class_at_its_first_use() {
    let text = "name: f\nregisters:\n  - { id: 0, class: gr8 }\nbody: |\n  bb.0:\n    USE undef %0, undef %0\n";
    assert!(simplified(text).contains("USE undef %0:gr8, undef %0\n"));
}
