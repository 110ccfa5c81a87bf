//! Probes of unwinding, garbage collection, variadic functions and their like.

use super::{GAP, ProbeList};
use crate::feature::Feature::{
    AssemblyBranch, CheckedCall, Exception, FakeUse, Funclet, Statepoint, Variadic,
};

pub(super) fn add(probes: &mut ProbeList) {
    // No GPU has any of these, and GlobalISel would hand most of them back.
    if probes.profile.diverges || probes.generic {
        return;
    }
    let word = probes.profile.words[0].to_string();
    match probes.profile.has_funclets {
        true => funclets(probes),
        false => landing_pads(probes, &word),
    }
    assembly_branches(probes, &word);
    statepoints(probes, &word);
    for ty in [&word, "double"] {
        if probes.profile.has_va_arg {
            probes.add(Variadic, ty, &["ptr"], format!("%r = va_arg ptr %a, {ty}"));
        }
        let call = format!("call void ({word}, ...) @callee({word} %a, {ty} %b)");
        probes.add(Variadic, "void", &[&word, ty], call);
        let fake = format!("call void (...) @llvm.fake.use({ty} %a)");
        probes.add_apart(FakeUse, "void", &[ty], fake);
    }
    probes.add(
        Variadic,
        "void",
        &["ptr"; 2],
        "call void @llvm.va_copy.p0(ptr %a, ptr %b)",
    );
    let code = format!("ptr addrspace({})", probes.profile.code_space);
    probes.add(
        CheckedCall,
        "void",
        &[code],
        r#"call void %a() [ "kcfi"(i32 1234) ]"#,
    );
}

fn landing_pads(probes: &mut ProbeList, word: &str) {
    // The personality is named by a plain pointer.
    if probes.profile.code_space != 0 {
        return;
    }
    // Only a target that can unwind has a register for what was thrown, and its tables do not say.
    let handling = match probes.profile.fenced {
        true => format!("%y = add {word} %a, 1"),
        false => format!(
            "%object = extractvalue {{ ptr, i32 }} %thrown, 0 %y = load volatile {word}, ptr %object"
        ),
    };
    for gap in ["", GAP] {
        let body = format!(
            "%x = invoke {word} @callee({word} %a) to label %done unwind label %pad
             done: {gap} br label %join
             pad: %thrown = landingpad {{ ptr, i32 }} cleanup
             {handling}
             {gap} br label %join
             join: %r = phi {word} [ %x, %done ], [ %y, %pad ]"
        );
        probes.add(Exception, word, &[word], body);
    }
}

fn funclets(probes: &mut ProbeList) {
    for work in ["", "store volatile i32 %b, ptr %a"] {
        let body = format!(
            r#"invoke void @callee() to label %join unwind label %dispatch
             dispatch: %switch = catchswitch within none [ label %handler ] unwind to caller
             handler: %pad = catchpad within %switch [ ptr null, i32 64, ptr null ]
             call void @callee() [ "funclet"(token %pad) ]
             {work}
             catchret from %pad to label %join
             join:"#
        );
        probes.add(Funclet, "void", &["ptr", "i32"], body);
    }
}

fn assembly_branches(probes: &mut ProbeList, word: &str) {
    let pointer = probes.profile.pointers[0];
    let sides = format!("to label %near [ label %far ] near: {GAP} br label %join far:");
    let body = format!(
        r#"callbr void asm sideeffect "", "r,!i"({word} %a) {sides} {GAP} store volatile {word} %a, {pointer} @data br label %join join:"#
    );
    probes.add(AssemblyBranch, "void", &[word], body);
    let body = format!(
        r#"%x = callbr {word} asm sideeffect "", "=r,0,!i"({word} %a) {sides} %y = add {word} %x, %b br label %join
         join: %r = phi {word} [ %x, %near ], [ %y, %far ]"#
    );
    probes.add(AssemblyBranch, word, &[word; 2], body);
}

fn statepoints(probes: &mut ProbeList, word: &str) {
    if !probes.profile.has_stack_maps {
        return;
    }
    let live = format!("{word} %a, {word} %b");
    let map =
        format!("call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, {live})");
    probes.add(Statepoint, "void", &[word; 2], map);
    let patch = format!(
        "call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 2, i32 32, ptr null, i32 1, {live})"
    );
    probes.add(Statepoint, "void", &[word; 2], patch);
    let managed = "ptr addrspace(1)";
    // With the attribute, the values for the deoptimiser stay in registers.
    for lowering in ["", r#""deopt-lowering"="live-in""#] {
        let body = format!(
            r#"%point = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(
               i64 3, i32 0, ptr elementtype(void ()) @callee, i32 0, i32 0, i32 0, i32 0) {lowering}
               [ "deopt"({live}), "gc-live"({managed} %c) ]
             %r = call {managed} @llvm.experimental.gc.relocate.p1(token %point, i32 0, i32 0)"#
        );
        probes.add(Statepoint, managed, &[word, word, managed], body);
    }
}
