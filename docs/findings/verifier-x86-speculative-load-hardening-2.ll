; RUN: llc -mtriple=x86_64-unknown-linux-gnu -mcpu=diamondrapids -mattr=+xop,+widekl,+avx10.1-512,+avx10.2-512,+evex512,+lwp,+raoint,+rdpru,+rtm,+sgx,+tbm,+usermsr -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: X86 speculative load hardening: Illegal virtual register for instruction
; LLVM: 23.1.1
; Function Attrs: speculative_load_hardening
define void @f5(double %v9, ptr %v11) #0 {
entry:
  %t.10 = fcmp ogt double %v9, 0.000000e+00
  %r.12 = load <16 x i32>, ptr %v11, align 64
  br i1 %t.10, label %bb2, label %bb1

bb1:                                              ; preds = %entry
  %v15 = load i1, ptr null, align 1
  br label %bb2

bb2:                                              ; preds = %bb1, %entry
  store <16 x i32> %r.12, ptr null, align 64
  ret void
}

attributes #0 = { speculative_load_hardening }
