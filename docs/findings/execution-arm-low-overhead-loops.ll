; RUN: llc -mtriple=thumbv8.1m.main-none-eabihf -mattr=+mve.fp,+fp64 -filetype=obj -o %t.optimised.o %s
; RUN: llc -mtriple=thumbv8.1m.main-none-eabihf -mattr=+mve.fp,+fp64 -O0 -fast-isel=false -global-isel=false -filetype=obj -o %t.minimal.o %s
; RUN: sed -n 's/^; DRIVER: //p' %s | llc -mtriple=thumbv8.1m.main-none-eabihf -mattr=+mve.fp,+fp64 -filetype=obj -o %t.driver.o -
; RUN: ld.lld -N --image-base=0 --section-start=.vectors=0 -Ttext=0x1000000 --defsym=first=0 %t.driver.o %t.minimal.o -o %t.minimal && timeout 10 qemu-system-arm -M mps3-an547 -accel tcg,tb-size=64 -nodefaults -nic none -display none -semihosting -kernel %t.minimal > %t.minimal.out
; RUN: ld.lld -N --image-base=0 --section-start=.vectors=0 -Ttext=0x1000000 --defsym=first=0 %t.driver.o %t.optimised.o -o %t.optimised && timeout 10 qemu-system-arm -M mps3-an547 -accel tcg,tb-size=64 -nodefaults -nic none -display none -semihosting -kernel %t.optimised > %t.optimised.out
; RUN: cmp %t.minimal.out %t.optimised.out
; REQUIRES: execute
; ORACLE: execution
; FAILURE: ARM Low Overhead Loops pass: the optimised code computes another result
; LLVM: 22.1.8
declare dso_local i32 @callee(i32, i32)
define i32 @f0(ptr %memory, i32 %argument) nounwind {
entry:
  %v7 = and i32 %argument, 15
  %v8 = add i32 %v7, 1
  %v9 = udiv i32 %v7, 4
  %v10 = add i32 %v9, 1
  %v11 = getelementptr inbounds i8, ptr %memory, i32 128
  br label %v12
v12:
  %v15 = phi i32 [ %v8, %entry ], [ %v14, %v13 ]
  %v17 = phi ptr [ %memory, %entry ], [ %v16, %v13 ]
  %v19 = phi ptr [ %v11, %entry ], [ %v18, %v13 ]
  %v21 = phi i32 [ %v10, %entry ], [ %v20, %v13 ]
  %v22 = call <4 x i1> @llvm.arm.mve.vctp32(i32 %v15)
  %v23 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %v17, i32 4, <4 x i1> %v22, <4 x i32> zeroinitializer)
  %v24 = xor <4 x i32> %v23, splat (i32 3)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v24, ptr %v19, i32 4, <4 x i1> %v22)
  br label %v13
v13:
  %v14 = sub i32 %v15, 4
  %v16 = getelementptr <4 x i32>, ptr %v17, i32 1
  %v18 = getelementptr <4 x i32>, ptr %v19, i32 1
  %v20 = sub i32 %v21, 1
  %v25 = icmp ne i32 %v20, 0
  br i1 %v25, label %v12, label %v26
v26:
  %v27 = getelementptr inbounds i8, ptr %memory, i32 76
  %v28 = shufflevector <4 x i32> %v24, <4 x i32> splat (i32 3), <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  store <8 x i32> %v28, ptr %v27, align 4
  ret i32 %argument
}
; PROGRAM: 86f62015a22ade5 15de02bad9a330be 5472dae3a402bf97 2088bbffe031914f
; OMITTED: 0 1 2 3 4 6 8 9 10 11 12
; DRIVER: module asm ".syntax unified"
; DRIVER: module asm ".fpu fpv5-d16"
; DRIVER: module asm ".thumb"
; DRIVER: module asm ".globl _start, print, run, callee"
; DRIVER: module asm ".bss"
; DRIVER: module asm ".balign 8"
; DRIVER: module asm "frame: .zero 152"
; DRIVER: module asm "output: .zero 4"
; DRIVER: module asm ".section .vectors, \22a\22"
; DRIVER: module asm "  @ The stack is the data TCM. Every exception is a failure."
; DRIVER: module asm "  .word 0x20080000, _start"
; DRIVER: module asm "  .rept 14"
; DRIVER: module asm "    .word fault"
; DRIVER: module asm "  .endr"
; DRIVER: module asm ".text"
; DRIVER: module asm ".macro each integer, float, base"
; DRIVER: module asm "  .set slot, 16"
; DRIVER: module asm "  .irp n, 4, 5, 6, 7, 8, 9, 10, 11"
; DRIVER: module asm "    \5Cinteger r\5Cn, [\5Cbase, #slot]"
; DRIVER: module asm "    .set slot, slot + 8"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  .irp n, 8, 9, 10, 11, 12, 13, 14, 15"
; DRIVER: module asm "    \5Cfloat d\5Cn, [\5Cbase, #slot]"
; DRIVER: module asm "    .set slot, slot + 8"
; DRIVER: module asm "  .endr"
; DRIVER: module asm ".endm"
; DRIVER: module asm ".macro semihost call"
; DRIVER: module asm "  mov r0, #\5Ccall"
; DRIVER: module asm "  bkpt 0xab"
; DRIVER: module asm ".endm"
; DRIVER: module asm ".thumb_func"
; DRIVER: module asm "_start:"
; DRIVER: module asm "  @ CPACR turns on the FPU and MVE."
; DRIVER: module asm "  ldr r0, =0xe000ed88"
; DRIVER: module asm "  mov r1, #0xf00000"
; DRIVER: module asm "  str r1, [r0]"
; DRIVER: module asm "  isb"
; DRIVER: module asm "  adr r1, console"
; DRIVER: module asm "  semihost 0x01"
; DRIVER: module asm "  ldr r1, =output"
; DRIVER: module asm "  str r0, [r1]"
; DRIVER: module asm "  bl main"
; DRIVER: module asm "  ldr r1, =0x20026"
; DRIVER: module asm "  semihost 0x18"
; DRIVER: module asm ".thumb_func"
; DRIVER: module asm "fault:"
; DRIVER: module asm "  ldr r1, =0x20023"
; DRIVER: module asm "  semihost 0x18"
; DRIVER: module asm ".thumb_func"
; DRIVER: module asm "print:"
; DRIVER: module asm "  mov r2, r1"
; DRIVER: module asm "  mov r1, r0"
; DRIVER: module asm "  ldr r0, =output"
; DRIVER: module asm "  ldr r0, [r0]"
; DRIVER: module asm "  push {r0, r1, r2, lr}"
; DRIVER: module asm "  mov r1, sp"
; DRIVER: module asm "  semihost 0x05"
; DRIVER: module asm "  pop {r0, r1, r2, pc}"
; DRIVER: module asm ".thumb_func"
; DRIVER: module asm "run:"
; DRIVER: module asm "  ldr r2, =frame"
; DRIVER: module asm "  mov r3, sp"
; DRIVER: module asm "  strd r3, r1, [r2]"
; DRIVER: module asm "  str lr, [r2, #144]"
; DRIVER: module asm "  each str, vstr, r2"
; DRIVER: module asm "  each ldr, vldr, r1"
; DRIVER: module asm "  mov r2, r0"
; DRIVER: module asm "  add r0, r1, #256"
; DRIVER: module asm "  ldr r1, [r1]"
; DRIVER: module asm "  blx r2"
; DRIVER: module asm "  ldr r2, =frame"
; DRIVER: module asm "  ldrd r3, r1, [r2]"
; DRIVER: module asm "  str r0, [r1]"
; DRIVER: module asm "  ldr r0, [r1, #8]"
; DRIVER: module asm "  add r0, sp"
; DRIVER: module asm "  sub r0, r0, r3"
; DRIVER: module asm "  str r0, [r1, #8]"
; DRIVER: module asm "  mov sp, r3"
; DRIVER: module asm "  each str, vstr, r1"
; DRIVER: module asm "  each ldr, vldr, r2"
; DRIVER: module asm "  ldr pc, [r2, #144]"
; DRIVER: module asm ".thumb_func"
; DRIVER: module asm "callee:"
; DRIVER: module asm "  add r0, r1, r0, lsl #2"
; DRIVER: module asm "  add r0, r0, #7"
; DRIVER: module asm "  .irp r, r1, r2, r3, r12"
; DRIVER: module asm "    mvn \5Cr, #76"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  .irp n, 0, 1, 2, 3, 4, 5, 6, 7"
; DRIVER: module asm "    vmov d\5Cn, r1, r2"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  cmp r0, r1"
; DRIVER: module asm "  bx lr"
; DRIVER: module asm ".balign 4"
; DRIVER: module asm "console: .word name, 4, 3"
; DRIVER: module asm "name: .asciz \22:tt\22"
; DRIVER: module asm ".ltorg"
; DRIVER: declare extern_weak i32 @f0(ptr, i32)
; DRIVER: @functions = constant [1 x ptr] [ptr @f0]
; DRIVER: ; Prints the states that functions start from, and then the states that each function leaves.
; DRIVER: ; A state is slots of 8 bytes and then the memory. The first slot is the argument and then the
; DRIVER: ; result, the second grows by what the stack pointer does, and the rest are callee-saved registers.
; DRIVER: ; A function that is not linked in is left out, and so are those before the linker's `first`.
; DRIVER: @states = internal global [5632 x i32] zeroinitializer, align 64
; DRIVER: @first = external global i8
; DRIVER: @start = global ptr @first
; DRIVER: declare void @run(ptr, ptr)
; DRIVER: declare void @print(ptr, i32)
; DRIVER:
; DRIVER: define internal void @fill() nounwind {
; DRIVER: entry:
; DRIVER:   br label %word
; DRIVER: word:
; DRIVER:   %index = phi i32 [ 0, %entry ], [ %next, %word ]
; DRIVER:   %seed = phi i32 [ 1, %entry ], [ %stepped, %word ]
; DRIVER:   %scaled = mul i32 %seed, 747796405
; DRIVER:   %stepped = add i32 %scaled, 1403630841
; DRIVER:   %high = lshr i32 %stepped, 16
; DRIVER:   %random = xor i32 %stepped, %high
; DRIVER:   %place = getelementptr i32, ptr @states, i32 %index
; DRIVER:   store i32 %random, ptr %place
; DRIVER:   %next = add i32 %index, 1
; DRIVER:   %more = icmp ult i32 %next, 5632
; DRIVER:   br i1 %more, label %word, label %done
; DRIVER: done:
; DRIVER:   ret void
; DRIVER: }
; DRIVER:
; DRIVER: define void @main() nounwind {
; DRIVER: entry:
; DRIVER:   call void @fill()
; DRIVER:   call void @print(ptr @states, i32 22528)
; DRIVER:   %address = load volatile ptr, ptr @start
; DRIVER:   %first = ptrtoint ptr %address to i32
; DRIVER:   br label %function
; DRIVER: function:
; DRIVER:   %index = phi i32 [ %first, %entry ], [ %next, %skip ]
; DRIVER:   %place = getelementptr ptr, ptr @functions, i32 %index
; DRIVER:   %code = load ptr, ptr %place
; DRIVER:   %absent = icmp eq ptr %code, null
; DRIVER:   br i1 %absent, label %skip, label %present
; DRIVER: present:
; DRIVER:   call void @fill()
; DRIVER:   br label %input
; DRIVER: input:
; DRIVER:   %offset = phi i32 [ 0, %present ], [ %further, %input ]
; DRIVER:   %state = getelementptr i8, ptr @states, i32 %offset
; DRIVER:   call void @run(ptr %code, ptr %state)
; DRIVER:   %further = add i32 %offset, 1408
; DRIVER:   %inputs.left = icmp ult i32 %further, 22528
; DRIVER:   br i1 %inputs.left, label %input, label %report
; DRIVER: report:
; DRIVER:   call void @print(ptr @states, i32 22528)
; DRIVER:   br label %skip
; DRIVER: skip:
; DRIVER:   %next = add i32 %index, 1
; DRIVER:   %functions.left = icmp ult i32 %next, 1
; DRIVER:   br i1 %functions.left, label %function, label %done
; DRIVER: done:
; DRIVER:   ret void
; DRIVER: }
