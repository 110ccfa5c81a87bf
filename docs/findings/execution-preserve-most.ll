; RUN: llc -mtriple=riscv64-unknown-linux-gnu -filetype=obj -o %t.tested.o %s
; RUN: sed -n 's/^; DRIVER: //p' %s | llc -mtriple=riscv64-unknown-linux-gnu -filetype=obj -O0 -fast-isel=false -global-isel=false -o %t.driver.o -
; RUN: ld.lld --image-base=0x5ff00000 --section-start=.arena=0x60000000 %t.driver.o %t.tested.o -o %t.tested && timeout 10 qemu-riscv64 -cpu rv64,Zfh=true,Zfhmin=true,zbkb=true,zbkc=true,zbkx=true,zk=true,zks=true,xventanacondops=true,v=true,vext_spec=v1.0,vlen=128,rvv_ta_all_1s=true,rvv_ma_all_1s=true %t.tested > %t.tested.out
; REQUIRES: execute
; ORACLE: execution
; FAILURE: Calling convention (riscv64): the code goes wrong under `preserve_mostcc`
; LLVM: 22.1.8
; EXPLANATION: The input of @f:
; EXPLANATION:   %a0 = <2 x i64> <0xbf824a1c6bc1dd, 0x61c1b7680aafe1ac>
; EXPLANATION:   vector registers have 128 bits
; EXPLANATION: The result should be 0x818248082bc18c, and is 0xbf824a1c6bc1dd.
; EXPLANATION: The expected value is the reference's, and the constant folder agrees with it.
define preserve_mostcc i64 @f(<2 x i64> %a0) {
  %v0 = call i64 @llvm.vector.reduce.and.v2i64(<2 x i64> %a0)
  ret i64 %v0
}

; DRIVER: define  i32 @main() nounwind {
; DRIVER:   store <2 x i64> <i64 53904975367750109, i64 7044112949667946924>, ptr inttoptr (i32 1677725696 to ptr), align 1
; DRIVER:   store [104 x i8] c"\11y\F3}\F7q\DBU\DDW\D1;\B5?\B91\9B\15\9F\19\93\FDu\FFy\F3]\D7Q\DBS\BD7\B1;\B5\1F\97\11\9B\15\7F\F9s\FBu\DFY\D3]\D7?\B93\BD7\B1\1B\95\1D\97\11{\F5\7F\F9q\DBU\DFY\D3=\B5?\B93\9D\17\91\19\93\FDw\F1{\F5_\D7Q\DBU\BF9\B3;\B5\1F\99\13\9D\17\7F\F9", ptr inttoptr (i32 1677721672 to ptr), align 1
; DRIVER:   call  void @run(ptr @caller, ptr inttoptr (i32 1677721664 to ptr))
; DRIVER:   %actual = load volatile i64, ptr inttoptr (i32 1678770176 to ptr), align 1
; DRIVER:   %specified = and i64 %actual, -1
; DRIVER:   %wrong = icmp ne i64 %specified, 36453517882016140
; DRIVER:   %status = zext i1 %wrong to i32
; DRIVER:   ret i32 %status
; DRIVER: }
; DRIVER: define  void @caller() nounwind {
; DRIVER:   %v1 = load volatile <2 x i64>, ptr inttoptr (i32 1677725696 to ptr), align 16
; DRIVER:   %v2 = call preserve_mostcc i64 @f(<2 x i64> %v1)
; DRIVER:   store i64 %v2, ptr inttoptr (i32 1678770176 to ptr), align 16
; DRIVER:   ret void
; DRIVER: }
; DRIVER: declare preserve_mostcc i64 @f(<2 x i64>)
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
; DRIVER: module asm ".option push"
; DRIVER: module asm ".option arch, +d, +v"
; DRIVER: module asm ".weak _start"
; DRIVER: module asm ".globl print, scan, run, clobber"
; DRIVER: module asm ".bss"
; DRIVER: module asm ".balign 16"
; DRIVER: module asm "frame: .zero 224"
; DRIVER: module asm ".text"
; DRIVER: module asm ".macro each integer, float, base"
; DRIVER: module asm "  .set slot, 16"
; DRIVER: module asm "  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11"
; DRIVER: module asm "    \5Cinteger s\5Cn, slot(\5Cbase)"
; DRIVER: module asm "    \5Cfloat fs\5Cn, slot + 96(\5Cbase)"
; DRIVER: module asm "    .set slot, slot + 8"
; DRIVER: module asm "  .endr"
; DRIVER: module asm ".endm"
; DRIVER: module asm "_start:"
; DRIVER: module asm "  call main"
; DRIVER: module asm "  li a7, 93"
; DRIVER: module asm "  ecall"
; DRIVER: module asm "print:"
; DRIVER: module asm "  mv a2, a1"
; DRIVER: module asm "  mv a1, a0"
; DRIVER: module asm "  li a0, 1"
; DRIVER: module asm "  li a7, 64"
; DRIVER: module asm "  ecall"
; DRIVER: module asm "  ret"
; DRIVER: module asm "scan:"
; DRIVER: module asm "  mv a2, a1"
; DRIVER: module asm "  mv a1, a0"
; DRIVER: module asm "  li a0, 0"
; DRIVER: module asm "  li a7, 63"
; DRIVER: module asm "  ecall"
; DRIVER: module asm "  ret"
; DRIVER: module asm "run:"
; DRIVER: module asm "  lla t0, frame"
; DRIVER: module asm "  sd sp, 0(t0)"
; DRIVER: module asm "  sd a1, 8(t0)"
; DRIVER: module asm "  sd ra, 216(t0)"
; DRIVER: module asm "  each sd, fsd, t0"
; DRIVER: module asm "  each ld, fld, a1"
; DRIVER: module asm "  mv t1, a0"
; DRIVER: module asm "  jalr t1"
; DRIVER: module asm "  lla t0, frame"
; DRIVER: module asm "  ld t1, 0(t0)"
; DRIVER: module asm "  ld a1, 8(t0)"
; DRIVER: module asm "  ld t2, 8(a1)"
; DRIVER: module asm "  add t2, t2, sp"
; DRIVER: module asm "  sub t2, t2, t1"
; DRIVER: module asm "  sd t2, 8(a1)"
; DRIVER: module asm "  mv sp, t1"
; DRIVER: module asm "  each sd, fsd, a1"
; DRIVER: module asm "  each ld, fld, t0"
; DRIVER: module asm "  ld ra, 216(t0)"
; DRIVER: module asm "  ret"
; DRIVER: module asm "clobber:"
; DRIVER: module asm "  vsetvli t0, zero, e8, m8, ta, ma"
; DRIVER: module asm "  .irp n, 0, 8, 16, 24"
; DRIVER: module asm "    vmv.v.i v\5Cn, -7"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  .irp r, a0, a1, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6"
; DRIVER: module asm "    li \5Cr, -77"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  .irp n, 0, 1, 2, 3, 4, 5, 6, 7"
; DRIVER: module asm "    fcvt.d.w fa\5Cn, t0"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11"
; DRIVER: module asm "    fcvt.d.w ft\5Cn, t0"
; DRIVER: module asm "  .endr"
; DRIVER: module asm "  ret"
; DRIVER: module asm ".option pop"
; DRIVER: module asm ".pushsection .arena, \22aw\22, %nobits"
; DRIVER: module asm ".zero 89128960"
; DRIVER: module asm ".popsection"
