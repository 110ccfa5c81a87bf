.abiversion 2
.globl mirfuzz_system, mirfuzz_enter, mirfuzz_leave, mirfuzz_restore, mirfuzz_stubs
.text
.balign 4
.macro address register, symbol
  lis \register, \symbol@ha
  addi \register, \register, \symbol@l
.endm
.macro transfer integer, float, vector, base
  address 12, \base
  .set slot, 0
  .irp n, 0, 3, 4, 5, 6, 7, 8, 9, 10, 11, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \integer \n, slot(12)
    .set slot, slot + 16
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17
    \float \n, slot(12)
    \vector 32 + \n, slot + 288(12)
    .set slot, slot + 16
  .endr
.endm
mirfuzz_system:
  mr 0, 9
  sc
mirfuzz_restore:
  blr
mirfuzz_enter:
  mtfsfi 7, 0
  address 12, mirfuzz_stack
  ld 1, 0(12)
  transfer ld, lfd, lxv, mirfuzz_inputs
  address 12, mirfuzz_entry
  ld 12, 0(12)
  mtctr 12
  bctrl
  transfer std, stfd, stxv, mirfuzz_registers
  address 12, mirfuzz_second
  std 1, 0(12)
  li 3, 0
mirfuzz_leave:
  address 12, mirfuzz_running
  li 0, 0
  std 0, 0(12)
  address 1, mirfuzz_top
  address 2, .TOC.
  bl mirfuzz_finish
stub:
  address 12, mirfuzz_caller
  mflr 11
  std 1, 0(12)
  std 11, 8(12)
  transfer std, stfd, stxv, mirfuzz_registers
  address 1, mirfuzz_top
  mr 3, 0
  bl mirfuzz_called
  transfer ld, lfd, lxv, mirfuzz_registers
  address 12, mirfuzz_caller
  ld 1, 0(12)
  ld 0, 8(12)
  mtlr 0
  blr
.balign 16
mirfuzz_stubs:
  .set number, 0
  .rept 64
    li 0, number
    b stub
    .balign 16
    .set number, number + 1
  .endr
