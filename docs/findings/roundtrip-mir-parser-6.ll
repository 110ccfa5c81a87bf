; RUN: llc -mtriple=sparcv9-unknown-linux-gnu -simplify-mir -verify-machineinstrs -stop-after=finalize-isel -o %t.printed.mir %s
; RUN: llc -mtriple=sparcv9-unknown-linux-gnu -run-pass=none -simplify-mir -o %t.again.mir %t.printed.mir
; ORACLE: roundtrip
; FAILURE: MIR parser: cannot read what LLVM printed: expected the name of the target flag
; LLVM: 23.1.1
@data = external dso_local global [64 x i64]
declare hidden void @callee()
define  float @probe176(float %a) nounwind   {
 callbr void asm sideeffect "fence", ""() to label %entry []
entry: %r = fmul float %a, 1.75
callbr void asm sideeffect "fence", ""() to label %leave []
leave:
ret float %r
}
