.weak _start
.globl print, scan, run, clobber
.bss
.balign 8
frame: .zero 168
.text
.macro each integer, float, base
  .set slot, 16
  .irp n, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \integer $r\n, \base, slot
    .set slot, slot + 8
  .endr
  .irp n, 24, 25, 26, 27, 28, 29, 30, 31
    \float $f\n, \base, slot
    .set slot, slot + 8
  .endr
.endm
.balign 4
_start:
  bl main
  li.w $a7, 93
  syscall 0
print:
  addi.w $a2, $a1, 0
  move $a1, $a0
  li.w $a0, 1
  li.w $a7, 64
  syscall 0
  ret
scan:
  addi.w $a2, $a1, 0
  move $a1, $a0
  li.w $a0, 0
  li.w $a7, 63
  syscall 0
  ret
run:
  la.pcrel $t0, frame
  st.d $sp, $t0, 0
  st.d $a1, $t0, 8
  st.d $ra, $t0, 160
  each st.d, fst.d, $t0
  each ld.d, fld.d, $a1
  move $t1, $a0
  jirl $ra, $t1, 0
  la.pcrel $t0, frame
  ld.d $t1, $t0, 0
  ld.d $a1, $t0, 8
  ld.d $t2, $a1, 8
  add.d $t2, $t2, $sp
  sub.d $t2, $t2, $t1
  st.d $t2, $a1, 8
  move $sp, $t1
  each st.d, fst.d, $a1
  each ld.d, fld.d, $t0
  ld.d $ra, $t0, 160
  ret
clobber:
  .irp n, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20
    li.w $r\n, -77
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23
    movgr2fr.d $f\n, $a1
  .endr
  ret
