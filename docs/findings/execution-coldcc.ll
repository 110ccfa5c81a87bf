; RUN: llc -mtriple=x86_64-unknown-linux-gnu -filetype=obj -o %t.tested.o %s
; RUN: sed -n 's/^; DRIVER: //p' %s | llc -mtriple=x86_64-unknown-linux-gnu -filetype=obj -O0 -fast-isel=false -global-isel=false -o %t.driver.o -
; RUN: ld.lld --image-base=0x5ff00000 --section-start=.arena=0x60000000 %t.driver.o %t.tested.o -o %t.tested && timeout 10 %t.tested > %t.tested.out
; REQUIRES: execute
; ORACLE: execution
; FAILURE: Calling convention (x86-64): the code goes wrong under `coldcc`
; LLVM: 22.1.8
; EXPLANATION: The input of @f:
; EXPLANATION:   %a0 = <16 x i8> <0, -74, 3, 2, 85, 2, 64, -111, -108, 0, 1, 2, 3, 2, -13, 0>
; EXPLANATION: Lane 1 of the result should be 0, and is -74.
; EXPLANATION: The expected value is the reference's, and the constant folder agrees with it.
define coldcc <16 x i8> @f(<16 x i8> %a0) {
  %v0 = call <16 x i8> @llvm.vector.insert.v16i8.v16i8(<16 x i8> %a0, <16 x i8> splat (i8 0), i64 0)
  ret <16 x i8> %v0
}

; DRIVER: define x86_64_sysvcc i32 @main() nounwind {
; DRIVER:   store <16 x i8> <i8 0, i8 -74, i8 3, i8 2, i8 85, i8 2, i8 64, i8 -111, i8 -108, i8 0, i8 1, i8 2, i8 3, i8 2, i8 -13, i8 0>, ptr inttoptr (i32 1677725696 to ptr), align 1
; DRIVER:   store [56 x i8] c"\11y\F3}\F7q\DBU\DDW\D1;\B5?\B91\9B\15\9F\19\93\FDu\FFy\F3]\D7Q\DBS\BD7\B1;\B5\1F\97\11\9B\15\7F\F9s\FBu\DFY\D3]\D7?\B93\BD7", ptr inttoptr (i32 1677721672 to ptr), align 1
; DRIVER:   call x86_64_sysvcc void @run(ptr @caller, ptr inttoptr (i32 1677721664 to ptr))
; DRIVER:   %actual = load volatile i8, ptr inttoptr (i32 1678770177 to ptr), align 1
; DRIVER:   %specified = and i8 %actual, -1
; DRIVER:   %wrong = icmp ne i8 %specified, 0
; DRIVER:   %status = zext i1 %wrong to i32
; DRIVER:   ret i32 %status
; DRIVER: }
; DRIVER: define x86_64_sysvcc void @caller() nounwind {
; DRIVER:   %v1 = load volatile <16 x i8>, ptr inttoptr (i32 1677725696 to ptr), align 16
; DRIVER:   %v2 = call coldcc <16 x i8> @f(<16 x i8> %v1)
; DRIVER:   store <16 x i8> %v2, ptr inttoptr (i32 1678770176 to ptr), align 16
; DRIVER:   ret void
; DRIVER: }
; DRIVER: declare coldcc <16 x i8> @f(<16 x i8>)
; DRIVER: declare x86_64_sysvcc void @run(ptr, ptr)
; DRIVER: declare x86_64_sysvcc void @clobber()
; DRIVER: define internal ptr @driver.copy(ptr %to, ptr %from, i32 %length) nounwind {
; DRIVER: entry:
; DRIVER:   br label %test
; DRIVER: test:
; DRIVER:   %index = phi i32 [ 0, %entry ], [ %next, %byte ]
; DRIVER:   %more = icmp ult i32 %index, %length
; DRIVER:   br i1 %more, label %byte, label %done
; DRIVER: byte:
; DRIVER:   %source = getelementptr i8, ptr %from, i32 %index
; DRIVER:   %target = getelementptr i8, ptr %to, i32 %index
; DRIVER:   %value = load volatile i8, ptr %source
; DRIVER:   store volatile i8 %value, ptr %target
; DRIVER:   %next = add i32 %index, 1
; DRIVER:   br label %test
; DRIVER: done:
; DRIVER:   ret ptr %to
; DRIVER: }
; DRIVER: ; Callers need it for `byval`, and it spares most programs the C library.
; DRIVER: define weak ptr @memcpy(ptr %to, ptr %from, i64 %size) nounwind {
; DRIVER:   %whole = zext i64 %size to i128
; DRIVER:   %length = trunc i128 %whole to i32
; DRIVER:   %same = call ptr @driver.copy(ptr %to, ptr %from, i32 %length)
; DRIVER:   ret ptr %same
; DRIVER: }
; DRIVER: module asm ".weak _start"
; DRIVER: module asm ".globl print, scan, run, clobber"
; DRIVER: module asm ".lcomm frame, 16"
; DRIVER: module asm ".text"
; DRIVER: module asm "_start:"
; DRIVER: module asm "  call main"
; DRIVER: module asm "  mov %eax, %edi"
; DRIVER: module asm "  mov $60, %eax"
; DRIVER: module asm "  syscall"
; DRIVER: module asm "print:"
; DRIVER: module asm "  mov %esi, %edx"
; DRIVER: module asm "  mov %rdi, %rsi"
; DRIVER: module asm "  mov $1, %edi"
; DRIVER: module asm "  mov $1, %eax"
; DRIVER: module asm "  syscall"
; DRIVER: module asm "  ret"
; DRIVER: module asm "scan:"
; DRIVER: module asm "  mov %esi, %edx"
; DRIVER: module asm "  mov %rdi, %rsi"
; DRIVER: module asm "  mov $0, %edi"
; DRIVER: module asm "  mov $0, %eax"
; DRIVER: module asm "  syscall"
; DRIVER: module asm "  ret"
; DRIVER: module asm "run:"
; DRIVER: module asm "  .set slot, 16"
; DRIVER: module asm "  .irp r, rbx, rbp, r12, r13, r14, r15"
; DRIVER: module asm "    push %\5Cr"
; DRIVER: module asm "    mov slot(%rsi), %\5Cr"
; DRIVER: module asm "    .set slot, slot + 8"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  push %rax"
; DRIVER: module asm "  mov %rsp, frame"
; DRIVER: module asm "  mov %rsi, frame + 8"
; DRIVER: module asm "  mov %rdi, %rax"
; DRIVER: module asm "  call *%rax"
; DRIVER: module asm "  mov frame + 8, %rsi"
; DRIVER: module asm "  sub frame, %rsp"
; DRIVER: module asm "  add %rsp, 8(%rsi)"
; DRIVER: module asm "  mov frame, %rsp"
; DRIVER: module asm "  pop %rax"
; DRIVER: module asm "  .irp r, r15, r14, r13, r12, rbp, rbx"
; DRIVER: module asm "    .set slot, slot - 8"
; DRIVER: module asm "    mov %\5Cr, slot(%rsi)"
; DRIVER: module asm "    pop %\5Cr"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  ret"
; DRIVER: module asm "clobber:"
; DRIVER: module asm "  .irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11"
; DRIVER: module asm "    mov $-77, %\5Cr"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
; DRIVER: module asm "    pcmpeqd %xmm\5Cn, %xmm\5Cn"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  ret"
; DRIVER: module asm ".pushsection .arena, \22aw\22, %nobits"
; DRIVER: module asm ".zero 89128960"
; DRIVER: module asm ".popsection"
