; RUN: llc -mtriple=wasm32-unknown-unknown -mcpu=bleeding-edge -mattr=+wide-arithmetic -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: WebAssembly Register Stackify: Two-address instruction operands must be identical
; LLVM: 23.1.1
@data = external dso_local global [64 x i64]
declare hidden void @callee()
define  float @probe696(float %a) nounwind   {
 callbr void asm sideeffect "fence", ""() to label %entry []
entry: %r = call float @llvm.arithmetic.fence.f32(float %a)
callbr void asm sideeffect "fence", ""() to label %leave []
leave:
ret float %r
}
