; RUN: llc -mtriple=msp430 -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: Finalize ISel and expand pseudo-instructions: Call frame size on entry does not match value computed from predecessor
; LLVM: 23.1.1
define i16 @probe166() {
  callbr void asm sideeffect "fence", ""()
          to label %entry []

entry:                                            ; preds = %0
  %r = atomicrmw umax ptr null, i16 1 monotonic, align 2
  ret i16 %r
}
