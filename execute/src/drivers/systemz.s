.weak _start
.globl print, scan, run, clobber
.bss
.balign 8
frame: .zero 152
.text
.macro each integer, float, base
  .set slot, 16
  .irp n, 6, 7, 8, 9, 10, 11, 12, 13
    \integer %r\n, slot(\base)
    .set slot, slot + 8
  .endr
  .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    \float %f\n, slot(\base)
    .set slot, slot + 8
  .endr
.endm
.balign 2
_start:
  aghi %r15, -160
  brasl %r14, main
  svc 1
print:
  llgfr %r4, %r3
  lgr %r3, %r2
  lghi %r2, 1
  svc 4
  br %r14
scan:
  llgfr %r4, %r3
  lgr %r3, %r2
  lghi %r2, 0
  svc 3
  br %r14
run:
  larl %r1, frame
  aghi %r15, -160
  stg %r15, 0(%r1)
  stg %r3, 8(%r1)
  stg %r14, 144(%r1)
  each stg, std, %r1
  each lg, ld, %r3
  lgr %r1, %r2
  basr %r14, %r1
  larl %r1, frame
  lg %r3, 8(%r1)
  sg %r15, 0(%r1)
  ag %r15, 8(%r3)
  stg %r15, 8(%r3)
  lg %r15, 0(%r1)
  aghi %r15, 160
  each stg, std, %r3
  each lg, ld, %r1
  lg %r14, 144(%r1)
  br %r14
clobber:
  .irp n, 0, 1, 2, 3, 4, 5
    lghi %r\n, -77
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    ldgr %f\n, %r1
  .endr
  br %r14
