; RUN: llc -mtriple=wasm32-unknown-unknown -mcpu=bleeding-edge -mattr=+wide-arithmetic -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: WebAssembly Instruction Selection: SIGSEGV in SelectionDAG::getNode < SelectionDAGBuilder::getTargetNonMemIntrinsicNode
; LLVM: 23.1.1
define void @probe808() {
  callbr void asm sideeffect "fence", ""()
          to label %entry []

entry:                                            ; preds = %0
  call void @llvm.wasm.ref.null.exn()
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare void @llvm.wasm.ref.null.exn() #0

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(none) }
