; RUN: llc -mtriple=armv7a-unknown-linux-gnueabihf -mcpu=cortex-a15 -stop-after=finalize-isel -simplify-mir -o %t.printed.mir %s
; RUN: llc -mtriple=armv7a-unknown-linux-gnueabihf -mcpu=cortex-a15 -run-pass=none -simplify-mir -o %t.again.mir %t.printed.mir
; ORACLE: roundtrip
; FAILURE: MIR parser: cannot read what LLVM printed: missing implicit register operand 'implicit REG'
; LLVM: 23.1.1
declare dso_local i32 @callee(i32, i32)
define i32 @f77(ptr %memory, i32 %argument) nounwind {
entry:
  %v1 = getelementptr inbounds i8, ptr %memory, i32 12
  %v2 = load <4 x i32>, ptr %v1, align 4
  %v3 = and <4 x i32> %v2, %v2
  %v4 = call i32 @callee(i32 %argument, i32 %argument)
  %v5 = getelementptr inbounds i8, ptr %memory, i32 72
  %v6 = load i64, ptr %v5, align 8
  %v7 = sub i64 %v6, 32767
  %v8 = getelementptr inbounds i8, ptr %memory, i32 128
  store i32 %argument, ptr %v8, align 4
  %v9 = getelementptr inbounds i8, ptr %memory, i32 132
  store <4 x i32> %v2, ptr %v9, align 4
  %v10 = getelementptr inbounds i8, ptr %memory, i32 148
  store <4 x i32> %v3, ptr %v10, align 4
  %v11 = getelementptr inbounds i8, ptr %memory, i32 164
  store i32 %v4, ptr %v11, align 4
  %v12 = getelementptr inbounds i8, ptr %memory, i32 168
  store i64 %v6, ptr %v12, align 8
  %v13 = getelementptr inbounds i8, ptr %memory, i32 176
  store i64 %v7, ptr %v13, align 8
  ret i32 %v4
}
