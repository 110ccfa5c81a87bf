.weak __start
.globl print, scan, run, clobber
.bss
.balign 8
frame: .zero 160
.text
.set push
.set noreorder
.set macro
.set hardfloat
.macro each integer, float, base
  .set slot, 16
  .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 30
    \integer $\n, slot(\base)
    .set slot, slot + 8
  .endr
  .irp n, 24, 25, 26, 27, 28, 29, 30, 31
    \float $f\n, slot(\base)
    .set slot, slot + 8
  .endr
.endm
.balign 4
__start:
  lui $25, %hi(main)
  daddiu $25, $25, %lo(main)
  jalr $25
  daddiu $sp, $sp, -16
  move $4, $2
  li $2, 5058
  syscall
print:
  move $6, $5
  move $5, $4
  li $4, 1
  li $2, 5001
  syscall
  jr $ra
  nop
scan:
  move $6, $5
  move $5, $4
  li $4, 0
  li $2, 5000
  syscall
  jr $ra
  nop
run:
  lui $8, %hi(frame)
  daddiu $8, $8, %lo(frame)
  daddiu $sp, $sp, -16
  sd $sp, 0($8)
  sd $5, 8($8)
  sd $ra, 152($8)
  each sd, sdc1, $8
  each ld, ldc1, $5
  move $25, $4
  jalr $25
  nop
  lui $8, %hi(frame)
  daddiu $8, $8, %lo(frame)
  ld $9, 0($8)
  ld $5, 8($8)
  ld $10, 8($5)
  daddu $10, $10, $sp
  dsubu $10, $10, $9
  sd $10, 8($5)
  each sd, sdc1, $5
  each ld, ldc1, $8
  ld $ra, 152($8)
  jr $ra
  daddiu $sp, $9, 16
clobber:
  .irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 24, 25
    li $\n, -77
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19
    dmtc1 $3, $f\n
  .endr
  jr $ra
  nop
.set pop
