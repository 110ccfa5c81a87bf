.weak _start
.globl print, scan, run, clobber
.bss
.balign 8
frame: .zero 120
.text
.macro store base
  .set slot, 16
  .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27
    memw(\base + #slot) = r\n
    .set slot, slot + 8
  .endr
.endm
.macro load base
  .set slot, 16
  .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27
    r\n = memw(\base + #slot)
    .set slot, slot + 8
  .endr
.endm
.balign 4
_start:
  call main
  r6 = #93
  trap0(#1)
print:
  r2 = r1
  r1 = r0
  r0 = #1
  r6 = #64
  trap0(#1)
  jumpr r31
scan:
  r2 = r1
  r1 = r0
  r0 = #0
  r6 = #63
  trap0(#1)
  jumpr r31
run:
  r2 = ##frame
  memw(r2 + #0) = r29
  memw(r2 + #4) = r1
  memw(r2 + #8) = r30
  memw(r2 + #12) = r31
  store r2
  load r1
  r2 = r0
  callr r2
  r2 = ##frame
  r3 = memw(r2 + #0)
  r1 = memw(r2 + #4)
  r0 = memw(r1 + #8)
  r0 += sub(r29, r3)
  memw(r1 + #8) = r0
  r29 = r3
  store r1
  load r2
  r30 = memw(r2 + #8)
  r31 = memw(r2 + #12)
  jumpr r31
clobber:
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 28
    r\n = #-77
  .endr
  .irp n, 0, 1, 2, 3
    p\n = r1
  .endr
  lc0 = r1
  lc1 = r1
  jumpr r31
