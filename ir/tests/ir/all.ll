target datalayout = "e-p:64:64-i64:64"
target triple = "x86_64-unknown-linux-gnu"

%pair = type { i8, <{ i16, i32 }> }
%list = type { i32, %list* }
$shared = comdat any

@"a name" = internal unnamed_addr constant [4 x i8] c"a\00\\\22", align 1
@table = global { ptr, i64 } { ptr getelementptr inbounds (i8, ptr @"a name", i64 1), i64 ptrtoint (ptr @table to i64) }, section ".data.x"
@floats = constant <{ half, bfloat, float, float, double, x86_fp80, fp128 }> <{ half 1.5, bfloat 0xR3F80, float 0x7FF4000000000000, float 0x36A0000000000000, double -1.0e+300, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000 }>
@outside = external thread_local(initialexec) global %list

declare i32 @printf(ptr noundef, ...) #0
declare i32 @personality(...)
declare <vscale x 2 x i64> @llvm.stepvector.nxv2i64()

define linkonce_odr fastcc zeroext i1 @shared(i32, ptr byval(%pair) align 4 %p, <2 x float> %v) #1 comdat align 16 personality ptr @personality {
  %2 = add nuw nsw i32 %0, u0xFF
  %3 = alloca %pair, i32 %2, align 8
  %field = getelementptr inbounds nuw %pair, ptr %3, i64 0, i32 1, i32 0
  store atomic volatile i16 -1, ptr %field syncscope("singlethread") release, align 2
  %l = load volatile i32, ptr %p, align 4, !range !0
  %x = cmpxchg weak ptr %p, i32 %l, i32 0 acq_rel monotonic, align 4
  %ok = extractvalue { i32, i1 } %x, 1
  %y = insertvalue { i32, i1 } %x, i32 7, 0
  atomicrmw nand ptr %p, i32 1 seq_cst
  fence acquire
  %f = fmul fast <2 x float> %v, splat (float 2.0)
  %g = fneg nnan <2 x float> %f
  %s = shufflevector <2 x float> %g, <2 x float> poison, <3 x i32> <i32 1, i32 poison, i32 0>
  %e = extractelement <3 x float> %s, i8 2
  %c = fcmp nsz ult float %e, 0.25
  %step = call <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
  %asm = call i32 asm sideeffect "nop", "=r,r"(i32 %l) nounwind
  switch i32 %l, label %"the end" [ i32 1, label %call
                                    i32 -2, label %call ]
call:
  %n = invoke i32 (ptr, ...) @printf(ptr @"a name", i8 signext 3) [ "deopt"(i32 1) ]
          to label %"the end" unwind label %pad
pad:
  %lp = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %lp
"the end":
  %r = phi i1 [ %ok, %1 ], [ %c, %call ]
  %z = select i1 %r, i1 true, i1 undef
  ret i1 %z
}

define i32 @small(i32 %x) #1 {
  %r = tail call range(i32 0, 9) i32 (ptr, ...) @printf(ptr @table), !range !0
  ret i32 %r
}

attributes #0 = { nounwind memory(argmem: read) }
attributes #1 = { alignstack=16 "target-cpu"="znver4" "flag" }
!0 = !{i32 0, i32 10}
