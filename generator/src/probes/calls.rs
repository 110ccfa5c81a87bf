//! Probes of calling conventions and inline assembly.

use super::{I32, ProbeList, Purpose};
use crate::feature::Feature::{Call, Constraint};

/// More than fit in registers on every CPU here.
pub(super) const MANY_ARGUMENTS: usize = 10;

pub(super) fn add(probes: &mut ProbeList) {
    shells(probes);
    let attributes = probes.profile.attributes;
    let vectors = probes.vectors();
    let vector = vectors
        .iter()
        .find(|ty| ty.bits() == I32.bits() && !ty.is_scalable());
    let vector = vector.map_or("float".to_owned(), ToString::to_string);
    let signatures: [(&str, &[&str]); 6] = [
        ("void", &[]),
        ("i32", &["i32"]),
        ("i64", &["i64", "i32"]),
        ("double", &["double", "float"]),
        (&vector, &[&vector]),
        ("void", &["i32"; MANY_ARGUMENTS]),
    ];
    for (result, parameters) in signatures {
        let assign = if result == "void" { "" } else { "%r =" };
        let call = format!(
            "{assign} call {result} @callee({}) {attributes}",
            ProbeList::arguments(parameters)
        );
        probes.add(Call, result, parameters, call);
    }
    probes.uniformly(|probes| {
        probes.add(
            Call,
            "void",
            &[format!("ptr addrspace({})", probes.profile.code_space)],
            format!("call void %a() {attributes}"),
        )
    });

    for kind in probes.profile.constraints {
        for constraints in [
            format!("=&{kind},{kind},{kind}"),
            format!("={kind},0,{kind}"),
            format!("=&{kind},0,{kind}"),
        ] {
            let word = probes.profile.words[0];
            let body = format!(
                "%r = call {word} asm sideeffect \"\", \"{constraints}\"({word} %a, {word} %b)"
            );
            probes.add(Constraint, word, &[word, word], body);
        }
    }
    for flag in probes.profile.flag_outputs {
        let body = format!(r#"%r = call i32 asm sideeffect "", "{flag}"(i32 %a)"#);
        probes.add(Constraint, I32, &[I32], body);
    }
    for group in probes.profile.clobbers.clone() {
        let clobbers: Vec<_> = group
            .split(' ')
            .map(|register| format!("~{{{register}}}"))
            .collect();
        let body = format!(
            "call void asm sideeffect \"\", \"{}\"()",
            clobbers.join(",")
        );
        probes.add(Constraint, "void", &[I32], body);
    }
}

/// Functions that use all of their parameters, so that each arrives in a register.
fn shells(probes: &mut ProbeList) {
    let pointer = probes.profile.pointers[0];
    let uniform = if probes.profile.diverges {
        "i32 inreg"
    } else {
        "i32"
    };
    let mut parameters = vec![pointer, "i32", "float", uniform, "double", uniform];
    parameters.retain(|ty| !probes.profile.lacks(ty));
    let stores = parameters.iter().enumerate().map(|(index, parameter)| {
        let ty = parameter.trim_end_matches(" inreg");
        format!(
            "store volatile {ty} {}, {pointer} %a\n",
            ProbeList::parameter(index)
        )
    });
    let body = stores.collect::<String>() + &format!("%r = load volatile i32, {pointer} %a");
    for result in ["void", "i32"] {
        probes.define(Purpose::Shell { kernel: None }, result, &parameters, &body);
    }
    // For a target that passes no argument in a register.
    if probes.profile.fenced {
        probes.define(Purpose::Shell { kernel: None }, "void", &[""; 0], "");
    }
}
