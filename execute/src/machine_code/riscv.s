.option push
.option arch, +d
.option norvc
.option norelax
.globl mirfuzz_system, mirfuzz_enter, mirfuzz_leave, mirfuzz_restore, mirfuzz_stubs
.text
.macro load_word operands:vararg
  .if XLEN == 64
    ld \operands
  .else
    lw \operands
  .endif
.endm
.macro store_word operands:vararg
  .if XLEN == 64
    sd \operands
  .else
    sw \operands
  .endif
.endm
.macro transfer integer, float, base
  lla ra, \base
  .set slot, 0
  .irp n, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \integer x\n, slot(ra)
    .set slot, slot + 16
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \float f\n, slot(ra)
    .set slot, slot + 16
  .endr
.endm
mirfuzz_system:
  mv a7, a6
  ecall
mirfuzz_restore:
  ret
mirfuzz_enter:
  csrwi fcsr, 0
  load_word sp, mirfuzz_stack
  transfer load_word, fld, mirfuzz_inputs
  load_word ra, mirfuzz_entry
  jalr ra
  transfer store_word, fsd, mirfuzz_registers
  store_word sp, mirfuzz_second, t0
  li a0, 0
mirfuzz_leave:
  store_word zero, mirfuzz_running, t0
  lla sp, mirfuzz_top
  call mirfuzz_finish
stub:
  lla t0, mirfuzz_caller
  store_word sp, 0(t0)
  store_word ra, 8(t0)
  transfer store_word, fsd, mirfuzz_registers
  lla sp, mirfuzz_top
  mv a0, t1
  call mirfuzz_called
  transfer load_word, fld, mirfuzz_registers
  lla t0, mirfuzz_caller
  load_word sp, 0(t0)
  load_word ra, 8(t0)
  ret
mirfuzz_stubs:
  .set number, 0
  .rept 64
    li t1, number
    j stub
    nop
    nop
    .set number, number + 1
  .endr
.option pop
