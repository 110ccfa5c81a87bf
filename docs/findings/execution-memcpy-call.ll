; RUN: llc -mtriple=x86_64-unknown-linux-gnu -filetype=obj -o %t.tested.o %s
; RUN: sed -n 's/^; DRIVER: //p' %s | llc -mtriple=x86_64-unknown-linux-gnu -filetype=obj -O0 -fast-isel=false -global-isel=false -o %t.driver.o -
; RUN: ld.lld --image-base=0x5ff00000 --section-start=.arena=0x60000000 %t.driver.o %t.tested.o -o %t.tested && timeout 10 %t.tested > %t.tested.out
; REQUIRES: execute
; ORACLE: execution
; FAILURE: SelectionDAG (x86-64): the code crashes in `llvm.memcpy`
; LLVM: 22.1.8
; EXPLANATION: The input of @f:
; EXPLANATION:   %a0 = ptr 0x600fb000
; EXPLANATION:   %a1 = ptr 0x601f6002
; EXPLANATION:   %a2 = ptr 0x602f1000
; EXPLANATION:   the bytes at 0x601f6002: 57 ec ec 7f 01 57 01 06 01 ec 28 aa a0 04 03 06 ff 04 80 01 00 5f 01 06 8e ff 06 d4 07 00 03 bb 7e 2e 17 36 05 ff
; EXPLANATION:   the bytes at 0x602f1000: 26 00
; EXPLANATION: It should return, and ends with SIGSEGV.
; EXPLANATION: The expected value is the reference's, and the aarch64 back end agrees with it.
define void @f(ptr %a0, ptr %a1, ptr %a2) {
  %v0 = load i9, ptr %a2, align 4
  call void @llvm.memcpy.p0.p0.i9(ptr %a0, ptr %a1, i9 %v0, i1 false)
  ret void
}

; DRIVER: define x86_64_sysvcc i32 @main() nounwind {
; DRIVER:   store ptr inttoptr (i64 1611640832 to ptr), ptr inttoptr (i32 1677725696 to ptr), align 1
; DRIVER:   store ptr inttoptr (i64 1612668930 to ptr), ptr inttoptr (i32 1677725712 to ptr), align 1
; DRIVER:   store ptr inttoptr (i64 1613697024 to ptr), ptr inttoptr (i32 1677725728 to ptr), align 1
; DRIVER:   store [104 x i8] c"\B5=\B71\9B\15\9F\19\93\FBu\FFy\F3]\D7_\D9S\BD7\B1;\B3\1D\97\11\9B\15\7F\F7q\FBu\DFY\D3]\D5?\B93\BD7\B1\19\93\1D\97\11{\F5}\F7q\DBU\DFY\D1;\B5?\B93\9D\17\9F\19\93\FDw\F1{\F3]\D7Q\DBU\BF7\B1;\B5\1F\99\13\9B\15\7F\F9s\FDw\F1Y\D3]\D7Q\BB5\BD", ptr inttoptr (i32 1611640800 to ptr), align 1
; DRIVER:   store [104 x i8] c"\B1;\B5\1F\97\11\9B\15\7F\F9s\FDu\DFY\D3]\D7Q\B93\BD7\B1\1B\95\1D\97\11{\F5\7F\F9sW\EC\EC\7F\01W\01\06\01\EC(\AA\A0\04\03\06\FF\04\80\01\00_\01\06\8E\FF\06\D4\07\00\03\BB~.\176\05\FF\FDw\F1[\D5]\D7Q\BB5\BF9\B1\1B\95\1F\99\13}\F7\7F\F9s\DDW\D1[\D3=\B71\BB", ptr inttoptr (i32 1612668896 to ptr), align 1
; DRIVER:   store [72 x i8] c"\BD7\B1\1B\95\1F\99\13{\F5\7F\F9s\DDW\DFY\D3=\B71\BB3\9D\17\91\1B\95\FFw\F1{&\00\D9S\DDU\BF9\B3=\B71\99\13\9D\17\91\FBu\FDw\F1[\D5_\D9S\BB5\BF9\B3\1D\97\1F\99\13}\F7q", ptr inttoptr (i32 1613696992 to ptr), align 1
; DRIVER:   store [56 x i8] c"\11y\F3}\F7q\DBU\DDW\D1;\B5?\B91\9B\15\9F\19\93\FDu\FFy\F3]\D7Q\DBS\BD7\B1;\B5\1F\97\11\9B\15\7F\F9s\FBu\DFY\D3]\D7?\B93\BD7", ptr inttoptr (i32 1677721672 to ptr), align 1
; DRIVER:   call x86_64_sysvcc void @run(ptr @caller, ptr inttoptr (i32 1677721664 to ptr))
; DRIVER:   %wrong = or i1 false, false
; DRIVER:   %status = zext i1 %wrong to i32
; DRIVER:   ret i32 %status
; DRIVER: }
; DRIVER: define x86_64_sysvcc void @caller() nounwind {
; DRIVER:   %v1 = load volatile ptr, ptr inttoptr (i32 1677725696 to ptr), align 16
; DRIVER:   %v2 = getelementptr i8, ptr inttoptr (i32 1677725696 to ptr), i32 16
; DRIVER:   %v3 = load volatile ptr, ptr %v2, align 16
; DRIVER:   %v4 = getelementptr i8, ptr inttoptr (i32 1677725696 to ptr), i32 32
; DRIVER:   %v5 = load volatile ptr, ptr %v4, align 16
; DRIVER:   call void @f(ptr %v1, ptr %v3, ptr %v5)
; DRIVER:   ret void
; DRIVER: }
; DRIVER: declare void @f(ptr, ptr, ptr)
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
