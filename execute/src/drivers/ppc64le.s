.abiversion 2
.weak _start
.globl print, scan, run, clobber
.bss
.balign 16
frame: .zero 336
.text
.macro each integer, float, base
  .set slot, 16
  .irp n, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \integer \n, slot(\base)
    \float \n, slot + 144(\base)
    .set slot, slot + 8
  .endr
.endm
.balign 4
_start:
  lis 2, .TOC.@ha
  addi 2, 2, .TOC.@l
  stdu 1, -128(1)
  bl main
  nop
  li 0, 1
  sc
print:
  clrldi 5, 4, 32
  mr 4, 3
  li 3, 1
  li 0, 4
  sc
  blr
scan:
  clrldi 5, 4, 32
  mr 4, 3
  li 3, 0
  li 0, 3
  sc
  blr
run:
  lis 11, frame@ha
  addi 11, 11, frame@l
  stdu 1, -128(1)
  std 1, 0(11)
  std 4, 8(11)
  mfcr 0
  std 0, 304(11)
  mflr 0
  std 0, 312(11)
  each std, stfd, 11
  each ld, lfd, 4
  lwz 0, 304(4)
  mtcr 0
  mr 12, 3
  mtctr 12
  bctrl
  lis 11, frame@ha
  addi 11, 11, frame@l
  ld 5, 0(11)
  ld 4, 8(11)
  ld 6, 8(4)
  add 6, 6, 1
  sub 6, 6, 5
  std 6, 8(4)
  addi 1, 5, 128
  # Of the condition register, a clobber keeps the fields 2 to 4.
  mfcr 0
  lwz 6, 304(4)
  rlwimi 6, 0, 0, 8, 19
  stw 6, 304(4)
  each std, stfd, 4
  each ld, lfd, 11
  ld 0, 304(11)
  mtcr 0
  ld 0, 312(11)
  mtlr 0
  blr
clobber:
  .irp n, 0, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
    li \n, -77
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
    mtvsrd \n, 4
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19
    vspltisb \n, -7
  .endr
  mtctr 4
  mtcrf 0xc7, 4
  blr
