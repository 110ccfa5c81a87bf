.weak __start
.globl print, scan, run, clobber
.bss
.balign 8
frame: .zero 152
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
  .irp n, 20, 22, 24, 26, 28, 30
    \float $f\n, slot(\base)
    .set slot, slot + 8
  .endr
.endm
.balign 4
__start:
  lui $25, %hi(main)
  addiu $25, $25, %lo(main)
  jalr $25
  addiu $sp, $sp, -16
  move $4, $2
  li $2, 4001
  syscall
print:
  move $6, $5
  move $5, $4
  li $4, 1
  li $2, 4004
  syscall
  jr $ra
  nop
scan:
  move $6, $5
  move $5, $4
  li $4, 0
  li $2, 4003
  syscall
  jr $ra
  nop
run:
  lui $8, %hi(frame)
  addiu $8, $8, %lo(frame)
  addiu $sp, $sp, -16
  sw $sp, 0($8)
  sw $5, 8($8)
  sw $ra, 144($8)
  each sw, sdc1, $8
  each lw, ldc1, $5
  move $25, $4
  jalr $25
  nop
  lui $8, %hi(frame)
  addiu $8, $8, %lo(frame)
  lw $9, 0($8)
  lw $5, 8($8)
  lw $10, 8($5)
  addu $10, $10, $sp
  subu $10, $10, $9
  sw $10, 8($5)
  each sw, sdc1, $5
  each lw, ldc1, $8
  lw $ra, 144($8)
  jr $ra
  addiu $sp, $9, 16
clobber:
  .irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 24, 25
    li $\n, -77
  .endr
  .irp n, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18
    mtc1 $3, $f\n
  .endr
  jr $ra
  nop
.set pop
