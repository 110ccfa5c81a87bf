; RUN: llc -mtriple=riscv32-unknown-elf -mcpu=sifive-x160 -mattr=+sha,+zk,+zvknc,+zvkng,+zks,+zvksc,+zvksg,+smctr,+ssctr,+zbc,+ziccid,+zve64f,+fusion-shifted-zextw,+fusion-zexth,+fusion-zextw,+sdext,+sdtrig,+shlcofideleg,+short-forward-branch-iload,+short-forward-branch-iminmax,+short-forward-branch-imul,+smaia,+smcdeleg,+smcntrpmf,+smcsrind,+smdbltrp,+smepmp,+smmpm,+smnpm,+smrnmi,+smstateen,+ssaia,+ssccfg,+ssccptr,+sscofpmf,+sscounterenw,+ssdbltrp,+ssnpm,+sspm,+ssqosid,+ssstrict,+sstc,+sstvala,+sstvecd,+ssu64xl,+supm,+svade,+svadu,+svbare,+svinval,+svnapot,+svpbmt,+svrsw60t59b,+svvptc,+za128rs,+za64rs,+zabha,+zacas,+zalasr,+zama16b,+zic64b,+ziccamoa,+ziccamoc,+zicclsm,+ziccrse,+zicntr,+zilsd,+ztso -stress-regalloc=8 -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: Greedy Register Allocator: No live segment at def
; LLVM: 23.1.1
@data = external global [64 x i64]

define void @f3(<32 x half> %v6, <32 x i1> %t.7, <16 x i32> %v12) {
entry:
  %r.7 = zext <32 x i1> %t.7 to <32 x i16>
  %r.13 = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %v12)
  %v21 = zext i32 %r.13 to i64
  store i64 %v21, ptr @data, align 4
  %v14 = bitcast <32 x i16> %r.7 to <16 x i32>
  %v19 = bitcast <16 x i32> %v14 to <8 x i64>
  %r.20 = trunc <8 x i64> %v19 to <8 x i32>
  store <8 x i32> %r.20, ptr null, align 32
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.vector.reduce.add.v16i32(<16 x i32>) #0

attributes #0 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
