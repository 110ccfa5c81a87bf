; RUN: llc -mtriple=riscv32-unknown-elf -mcpu=sifive-x160 -mattr=+sha,+zk,+zvknc,+zvkng,+zks,+zvksc,+zvksg,+smctr,+ssctr,+zbc,+ziccid,+zve64f,+fusion-shifted-zextw,+fusion-zexth,+fusion-zextw,+sdext,+sdtrig,+shlcofideleg,+short-forward-branch-iload,+short-forward-branch-iminmax,+short-forward-branch-imul,+smaia,+smcdeleg,+smcntrpmf,+smcsrind,+smdbltrp,+smepmp,+smmpm,+smnpm,+smrnmi,+smstateen,+ssaia,+ssccfg,+ssccptr,+sscofpmf,+sscounterenw,+ssdbltrp,+ssnpm,+sspm,+ssqosid,+ssstrict,+sstc,+sstvala,+sstvecd,+ssu64xl,+supm,+svade,+svadu,+svbare,+svinval,+svnapot,+svpbmt,+svrsw60t59b,+svvptc,+za128rs,+za64rs,+zabha,+zacas,+zalasr,+zama16b,+zic64b,+ziccamoa,+ziccamoc,+zicclsm,+ziccrse,+zicntr,+zilsd,+ztso -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: RISC-V Insert VSETVLI pass: Illegal subregister index for physical register
; LLVM: 23.1.1
@data = external global [64 x i64]

define void @f0() {
entry:
  %r.15 = call { <vscale x 4 x i16>, i32 } @llvm.riscv.vleff.nxv4i16.i32.p0(<vscale x 4 x i16> zeroinitializer, ptr null, i32 0)
  %v17 = extractvalue { <vscale x 4 x i16>, i32 } %r.15, 1
  %v18 = zext i32 %v17 to i64
  store i64 %v18, ptr @data, align 4
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn
declare { <vscale x 4 x i16>, i32 } @llvm.riscv.vleff.nxv4i16.i32.p0(<vscale x 4 x i16>, ptr captures(none), i32) #0

attributes #0 = { nocallback nofree nosync nounwind willreturn }
