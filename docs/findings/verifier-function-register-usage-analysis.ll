; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -verify-machineinstrs -o /dev/null %s
; ORACLE: verifier
; FAILURE: Function register usage analysis: SIGSEGV in AttributeList::hasFnAttr
; LLVM: 23.1.1
@data = external addrspace(1) global [64 x i64]

define void @f17() {
entry:
  call void inttoptr (i64 ptrtoint (ptr addrspace(1) @data to i64) to ptr)()
  ret void
}
