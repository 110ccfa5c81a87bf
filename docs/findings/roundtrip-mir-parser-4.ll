; RUN: llc -mtriple=powerpc64le-unknown-linux-gnu -mcpu=970 -simplify-mir -verify-machineinstrs -stop-after=finalize-isel -o %t.printed.mir %s
; RUN: llc -mtriple=powerpc64le-unknown-linux-gnu -mcpu=970 -run-pass=none -simplify-mir -o %t.again.mir %t.printed.mir
; ORACLE: roundtrip
; FAILURE: MIR parser: cannot read what LLVM printed: Bad machine code: Using an undefined physical register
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
