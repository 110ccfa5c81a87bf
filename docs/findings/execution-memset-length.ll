; RUN: llc -mtriple=aarch64-unknown-linux-gnu -filetype=obj -o %t.tested.o %s
; RUN: sed -n 's/^; DRIVER: //p' %s | llc -mtriple=aarch64-unknown-linux-gnu -filetype=obj -O0 -fast-isel=false -global-isel=false -o %t.driver.o -
; RUN: ld.lld --image-base=0x5ff00000 --section-start=.arena=0x60000000 %t.driver.o %t.tested.o -o %t.tested && timeout 10 qemu-aarch64 -cpu max,pauth-impdef=on,sve-default-vector-length=16,sme-default-vector-length=16 %t.tested > %t.tested.out
; REQUIRES: execute
; ORACLE: execution
; FAILURE: SelectionDAG (aarch64): the code computes a wrong result in `llvm.memset.inline`
; LLVM: 22.1.8
; EXPLANATION: The input of @f:
; EXPLANATION:   %a0 = i1 false
; EXPLANATION:   %a1 = i8 -6
; EXPLANATION:   %a2 = ptr 0x600fb004
; EXPLANATION: The byte at 0x600fafe0 should be 0xb5, and is 0x80.
; EXPLANATION: The expected value is the reference's, and the constant folder agrees with it.
define void @f(i1 %a0, i8 %a1, ptr %a2) {
  %v0 = select i1 %a0, i8 1, i8 %a1
  call void @llvm.memset.inline.p0.i8(ptr %a2, i8 -128, i8 %v0, i1 false)
  ret void
}

; DRIVER: define  i32 @main() nounwind {
; DRIVER:   store i64 -6073416431894597086, ptr inttoptr (i32 1677725696 to ptr), align 1
; DRIVER:   store i64 8502113409797823482, ptr inttoptr (i32 1677725712 to ptr), align 1
; DRIVER:   store ptr inttoptr (i64 1611640836 to ptr), ptr inttoptr (i32 1677725728 to ptr), align 1
; DRIVER:   store [320 x i8] c"\B5=\B71\9B\15\9F\19\93\FBu\FFy\F3]\D7_\D9S\BD7\B1;\B3\1D\97\11\9B\15\7F\F7q\FBu\DFY\D3]\D5?\B93\BD7\B1\19\93\1D\97\11{\F5}\F7q\DBU\DFY\D1;\B5?\B93\9D\17\9F\19\93\FDw\F1{\F3]\D7Q\DBU\BF7\B1;\B5\1F\99\13\9B\15\7F\F9s\FDw\F1Y\D3]\D7Q\BB5\BD7\B1\1B\95\1F\99\11{\F5\7F\F9s\DDU\DFY\D3=\B71\BB3\9D\17\91\1B\95\FFw\F1{\F5_\D9S\DBU\BF9\B3=\B71\99\13\9D\17\91\FBu\FDw\F1[\D5_\D9Q\BB5\BF9\B3\1D\95\1F\99\13}\F7q\FBs\DDW\D1[\D5?\B71\BB5\9F\19\93\1B\95\FFy\F3}\F7_\D9S\DDW\D1;\B5=\B71\9B\15\9F\19\91\FBu\FFy\F3]\D5_\D9S\BD7\B19\B3\1D\97\11\9B\15\7F\F7q\FBu\DFY\D3[\D5?\B93\BD7\9F\19\93\1D\97\11{\F3}\F7q\DBU\DFY\D1;\B5?\B93\9D\15\9F\19\93\FDw\F1y\F3]\D7Q\DBU\BF7\B1;\B5\1F\99\13\9B\15\7F\F9s\FDw\DFY\D3]\D7Q\BB3\BD7\B1\1B\95\1F\99\11{\F5\7F\F9s", ptr inttoptr (i32 1611640800 to ptr), align 1
; DRIVER:   store [160 x i8] c"\11y\F3}\F7q\DBU\DDW\D1;\B5?\B91\9B\15\9F\19\93\FDu\FFy\F3]\D7Q\DBS\BD7\B1;\B5\1F\97\11\9B\15\7F\F9s\FBu\DFY\D3]\D7?\B93\BD7\B1\1B\95\1D\97\11{\F5\7F\F9q\DBU\DFY\D3=\B5?\B93\9D\17\91\19\93\FDw\F1{\F5_\D7Q\DBU\BF9\B3;\B5\1F\99\13\9D\17\7F\F9s\FDw\F1[\D3]\D7Q\BB5\BF9\B1\1B\95\1F\99\13}\F5\7F\F9s\DDW\D1Y\D3=\B71\BB5\9D\17\91\1B\95\FFy\F3{\F5_\D9S\DDW\BF9\B3=\B71\9B", ptr inttoptr (i32 1677721672 to ptr), align 1
; DRIVER:   call  void @run(ptr @caller, ptr inttoptr (i32 1677721664 to ptr))
; DRIVER:   %actual = load volatile i8, ptr inttoptr (i32 1611640800 to ptr), align 1
; DRIVER:   %specified = and i8 %actual, -1
; DRIVER:   %wrong = icmp ne i8 %specified, -75
; DRIVER:   %status = zext i1 %wrong to i32
; DRIVER:   ret i32 %status
; DRIVER: }
; DRIVER: define  void @caller() nounwind {
; DRIVER:   %v1 = load volatile i64, ptr inttoptr (i32 1677725696 to ptr), align 16
; DRIVER:   %v2 = trunc i64 %v1 to i1
; DRIVER:   %v3 = getelementptr i8, ptr inttoptr (i32 1677725696 to ptr), i32 16
; DRIVER:   %v4 = load volatile i64, ptr %v3, align 16
; DRIVER:   %v5 = trunc i64 %v4 to i8
; DRIVER:   %v6 = getelementptr i8, ptr inttoptr (i32 1677725696 to ptr), i32 32
; DRIVER:   %v7 = load volatile ptr, ptr %v6, align 16
; DRIVER:   call void @f(i1 %v2, i8 %v5, ptr %v7)
; DRIVER:   ret void
; DRIVER: }
; DRIVER: declare void @f(i1, i8, ptr)
; DRIVER: declare  void @run(ptr, ptr)
; DRIVER: declare  void @clobber()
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
; DRIVER: module asm ".arch_extension simd"
; DRIVER: module asm ".weak _start"
; DRIVER: module asm ".globl print, scan, run, clobber"
; DRIVER: module asm ".bss"
; DRIVER: module asm ".balign 16"
; DRIVER: module asm "frame: .zero 192"
; DRIVER: module asm ".text"
; DRIVER: module asm ".macro each op, base"
; DRIVER: module asm "  .set slot, 16"
; DRIVER: module asm "  .irp r, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, d8, d9, d10, d11, d12, d13, d14, d15"
; DRIVER: module asm "    \5Cop \5Cr, [\5Cbase, slot]"
; DRIVER: module asm "    .set slot, slot + 8"
; DRIVER: module asm "  .endr"
; DRIVER: module asm ".endm"
; DRIVER: module asm "_start:"
; DRIVER: module asm "  bl main"
; DRIVER: module asm "  mov x8, 93"
; DRIVER: module asm "  svc 0"
; DRIVER: module asm "print:"
; DRIVER: module asm "  mov w2, w1"
; DRIVER: module asm "  mov x1, x0"
; DRIVER: module asm "  mov x0, 1"
; DRIVER: module asm "  mov x8, 64"
; DRIVER: module asm "  svc 0"
; DRIVER: module asm "  ret"
; DRIVER: module asm "scan:"
; DRIVER: module asm "  mov w2, w1"
; DRIVER: module asm "  mov x1, x0"
; DRIVER: module asm "  mov x0, 0"
; DRIVER: module asm "  mov x8, 63"
; DRIVER: module asm "  svc 0"
; DRIVER: module asm "  ret"
; DRIVER: module asm "run:"
; DRIVER: module asm "  ldr x9, =frame"
; DRIVER: module asm "  mov x10, sp"
; DRIVER: module asm "  stp x10, x1, [x9]"
; DRIVER: module asm "  str x30, [x9, 184]"
; DRIVER: module asm "  each str, x9"
; DRIVER: module asm "  each ldr, x1"
; DRIVER: module asm "  mov x9, x0"
; DRIVER: module asm "  blr x9"
; DRIVER: module asm "  ldr x9, =frame"
; DRIVER: module asm "  ldp x10, x1, [x9]"
; DRIVER: module asm "  ldr x11, [x1, 8]"
; DRIVER: module asm "  add x11, sp, x11"
; DRIVER: module asm "  sub x11, x11, x10"
; DRIVER: module asm "  str x11, [x1, 8]"
; DRIVER: module asm "  mov sp, x10"
; DRIVER: module asm "  each str, x1"
; DRIVER: module asm "  each ldr, x9"
; DRIVER: module asm "  ldr x30, [x9, 184]"
; DRIVER: module asm "  ret"
; DRIVER: module asm "clobber:"
; DRIVER: module asm "  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18"
; DRIVER: module asm "    mov x\5Cn, -77"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31"
; DRIVER: module asm "    dup v\5Cn\5C().2d, x1"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  .irp n, 8, 9, 10, 11, 12, 13, 14, 15"
; DRIVER: module asm "    mov v\5Cn\5C().d[1], x1"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  cmp x0, x1"
; DRIVER: module asm "  ret"
; DRIVER: module asm ".ltorg"
; DRIVER: module asm ".pushsection .arena, \22aw\22, %nobits"
; DRIVER: module asm ".zero 89128960"
; DRIVER: module asm ".popsection"
