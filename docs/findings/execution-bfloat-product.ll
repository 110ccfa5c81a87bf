; RUN: llc -mtriple=aarch64-linux-gnu -filetype=obj -o %t.tested.o %s
; RUN: sed -n 's/^; DRIVER: //p' %s | llc -mtriple=aarch64-linux-gnu -filetype=obj -O0 -fast-isel=false -global-isel=false -o %t.driver.o -
; RUN: ld.lld --image-base=0x5ff00000 --section-start=.arena=0x60000000 %t.driver.o %t.tested.o -o %t.tested && timeout 10 qemu-aarch64 -cpu max,pauth-impdef=on,sve-default-vector-length=16,sme-default-vector-length=16 %t.tested > %t.tested.out
; REQUIRES: execute
; ORACLE: execution
; FAILURE: SelectionDAG (aarch64): the code computes a wrong result
; LLVM: 22.1.8
; EXPLANATION: The input of @f:
; EXPLANATION:   %a0 = <8 x bfloat> <-9.979E-29 (0x90fd), -99 (0xc2c6), 118 (0x42ec), 5 (0x40a0), -0.05762 (0xbd6c), 664 (0x4426), 104 (0x42d0), 106 (0x42d4)>
; EXPLANATION:   %a1 = i1 false
; EXPLANATION:   %a2 = <8 x bfloat> <-46 (0xc238), 5.143E-39 (0x38), 1.51E+4 (0x466c), -5.292E+31 (0xf427), -3.484 (0xc05f), -1.082E-15 (0xa69c), 0.8242 (0x3f53), 56 (0x4260)>
; EXPLANATION:   vector registers have 128 bits
; EXPLANATION: Lane 7 of the result should be 5952 (0x45ba), and is 5920 (0x45b9).
; EXPLANATION: The expected value is the reference's, and the constant folder agrees with it.
define <8 x bfloat> @f(<8 x bfloat> %a0, i1 %a1, <8 x bfloat> %a2) {
block.0:
  br label %block.1

block.1:
  %v0 = fmul <8 x bfloat> %a2, %a0
  br i1 %a1, label %block.1, label %block.2

block.2:
  ret <8 x bfloat> %v0
}

; DRIVER: define  i32 @main() nounwind {
; DRIVER:   store <8 x bfloat> <bfloat 0xR90FD, bfloat 0xRC2C6, bfloat 0xR42EC, bfloat 0xR40A0, bfloat 0xRBD6C, bfloat 0xR4426, bfloat 0xR42D0, bfloat 0xR42D4>, ptr inttoptr (i32 1677725696 to ptr), align 1
; DRIVER:   store i64 -77692427061810378, ptr inttoptr (i32 1677725712 to ptr), align 1
; DRIVER:   store <8 x bfloat> <bfloat 0xRC238, bfloat 0xR0038, bfloat 0xR466C, bfloat 0xRF427, bfloat 0xRC05F, bfloat 0xRA69C, bfloat 0xR3F53, bfloat 0xR4260>, ptr inttoptr (i32 1677725728 to ptr), align 1
; DRIVER:   store [160 x i8] c"\11y\F3}\F7q\DBU\DDW\D1;\B5?\B91\9B\15\9F\19\93\FDu\FFy\F3]\D7Q\DBS\BD7\B1;\B5\1F\97\11\9B\15\7F\F9s\FBu\DFY\D3]\D7?\B93\BD7\B1\1B\95\1D\97\11{\F5\7F\F9q\DBU\DFY\D3=\B5?\B93\9D\17\91\19\93\FDw\F1{\F5_\D7Q\DBU\BF9\B3;\B5\1F\99\13\9D\17\7F\F9s\FDw\F1[\D3]\D7Q\BB5\BF9\B1\1B\95\1F\99\13}\F5\7F\F9s\DDW\D1Y\D3=\B71\BB5\9D\17\91\1B\95\FFy\F3{\F5_\D9S\DDW\BF9\B3=\B71\9B", ptr inttoptr (i32 1677721672 to ptr), align 1
; DRIVER:   call  void @run(ptr @caller, ptr inttoptr (i32 1677721664 to ptr))
; DRIVER:   %actual = load volatile i16, ptr inttoptr (i32 1678770190 to ptr), align 1
; DRIVER:   %specified = and i16 %actual, -1
; DRIVER:   %wrong = icmp ne i16 %specified, 17850
; DRIVER:   %status = zext i1 %wrong to i32
; DRIVER:   ret i32 %status
; DRIVER: }
; DRIVER: define  void @caller() nounwind {
; DRIVER:   %v1 = load volatile <8 x bfloat>, ptr inttoptr (i32 1677725696 to ptr), align 16
; DRIVER:   %v2 = getelementptr i8, ptr inttoptr (i32 1677725696 to ptr), i32 16
; DRIVER:   %v3 = load volatile i64, ptr %v2, align 16
; DRIVER:   %v4 = trunc i64 %v3 to i1
; DRIVER:   %v5 = getelementptr i8, ptr inttoptr (i32 1677725696 to ptr), i32 32
; DRIVER:   %v6 = load volatile <8 x bfloat>, ptr %v5, align 16
; DRIVER:   %v7 = call <8 x bfloat> @f(<8 x bfloat> %v1, i1 %v4, <8 x bfloat> %v6)
; DRIVER:   store <8 x bfloat> %v7, ptr inttoptr (i32 1678770176 to ptr), align 16
; DRIVER:   ret void
; DRIVER: }
; DRIVER: declare <8 x bfloat> @f(<8 x bfloat>, i1, <8 x bfloat>)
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
