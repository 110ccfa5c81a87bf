; RUN: llc -mtriple=aarch64-unknown-linux-gnu -aarch64-enable-subreg-liveness-tracking -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: Post-RA pseudo instruction expansion pass: Using an undefined physical register
; LLVM: 23.1.1
; Function Attrs: nounwind optsize
define void @f8(ptr %v1) #0 {
entry:
  %v108 = bitcast <12 x i32> undef to <12 x float>
  %v110 = shufflevector <12 x float> %v108, <12 x float> <float 0.000000e+00, float 0.000000e+00, float 0.000000e+00, float 0.000000e+00, float undef, float undef, float undef, float undef, float undef, float undef, float undef, float undef>, <12 x i32> <i32 12, i32 13, i32 14, i32 15, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11>
  %v111 = bitcast <12 x float> %v110 to <12 x i32>
  %v112 = bitcast <12 x i32> %v111 to <24 x i16>
  %v114 = shufflevector <24 x i16> %v112, <24 x i16> zeroinitializer, <24 x i32> <i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23>
  %v115 = bitcast <24 x i16> %v114 to <12 x i32>
  %v116 = bitcast <12 x i32> %v115 to <48 x i8>
  %v118 = shufflevector <48 x i8> %v116, <48 x i8> zeroinitializer, <48 x i32> <i32 48, i32 49, i32 50, i32 51, i32 52, i32 53, i32 54, i32 55, i32 56, i32 57, i32 58, i32 59, i32 60, i32 61, i32 62, i32 63, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31, i32 32, i32 33, i32 34, i32 35, i32 36, i32 37, i32 38, i32 39, i32 40, i32 41, i32 42, i32 43, i32 44, i32 45, i32 46, i32 47>
  %v119 = bitcast <48 x i8> %v118 to <12 x i32>
  %v138 = bitcast <12 x i32> %v119 to <12 x float>
  %v140 = shufflevector <12 x float> %v138, <12 x float> zeroinitializer, <12 x i32> <i32 12, i32 13, i32 14, i32 15, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11>
  %v141 = bitcast <12 x float> %v140 to <12 x i32>
  %v167 = shufflevector <12 x i32> %v141, <12 x i32> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %r.170 = call { <4 x i32>, <4 x i32>, <4 x i32> } @llvm.aarch64.neon.ld3lane.v4i32.p0(<4 x i32> zeroinitializer, <4 x i32> %v167, <4 x i32> zeroinitializer, i64 1, ptr null)
  store volatile <12 x i32> zeroinitializer, ptr null, align 64
  br label %bb1

bb1:                                              ; preds = %bb1, %entry
  br label %bb1
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare { <8 x i8>, <8 x i8> } @llvm.aarch64.neon.ld2.v8i8.p0(ptr) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare { <8 x i8>, <8 x i8>, <8 x i8> } @llvm.aarch64.neon.ld3.v8i8.p0(ptr) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare { <4 x i32>, <4 x i32>, <4 x i32> } @llvm.aarch64.neon.ld3lane.v4i32.p0(<4 x i32>, <4 x i32>, <4 x i32>, i64, ptr) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare { <4 x i32>, <4 x i32>, <4 x i32>, <4 x i32> } @llvm.aarch64.neon.ld4.v4i32.p0(ptr) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare { <8 x i8>, <8 x i8>, <8 x i8>, <8 x i8> } @llvm.aarch64.neon.ld4.v8i8.p0(ptr) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: write)
declare void @llvm.aarch64.neon.st4.v8i8.p0(<8 x i8>, <8 x i8>, <8 x i8>, <8 x i8>, ptr captures(none)) #2

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.cttz.i32(i32, i1 immarg) #3

attributes #0 = { nounwind optsize }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: write) }
attributes #3 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
