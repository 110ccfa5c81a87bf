; Reads a script and does what it says. A command is three words: what to do, an address and a
; length. The assembly of each machine has `scan` and `print`, which read and write once.
declare ${CC} i32 @scan(ptr, i32)
declare ${CC} void @print(ptr, i32)

define ${CC} i32 @main() nounwind {
entry:
  br label %read
read:
  %end = phi ptr [ ${SCRIPT}, %entry ], [ %further, %read ]
  %count = call ${CC} i32 @scan(ptr %end, i32 65536)
  %further = getelementptr i8, ptr %end, i32 %count
  %more = icmp sgt i32 %count, 0
  br i1 %more, label %read, label %next
next:
  %command = phi ptr [ ${SCRIPT}, %read ], [ %after, %write ], [ %data, %show ], [ %data, %run ], [ %data, %flush ]
  %shown = phi i32 [ 0, %read ], [ %shown, %write ], [ %total, %show ], [ %shown, %run ], [ 0, %flush ]
  %address.place = getelementptr i8, ptr %command, i32 4
  %length.place = getelementptr i8, ptr %command, i32 8
  %data = getelementptr i8, ptr %command, i32 12
  %what = load i32, ptr %command
  %number = load i32, ptr %address.place
  %length = load i32, ptr %length.place
  %address = inttoptr i32 %number to ptr
  switch i32 %what, label %done [ i32 1, label %write  i32 2, label %show  i32 3, label %run  i32 4, label %flush ]
write:
  call ptr @driver.copy(ptr %address, ptr %data, i32 %length)
  %above = add i32 %length, 3
  %padded = and i32 %above, -4
  %after = getelementptr i8, ptr %data, i32 %padded
  br label %next
show:
  %place = getelementptr i8, ptr ${OUTPUT}, i32 %shown
  call ptr @driver.copy(ptr %place, ptr %address, i32 %length)
  %total = add i32 %shown, %length
  br label %next
run:
  call ${CC} void @run(ptr %address, ptr ${STATE})
  br label %next
flush:
  call ${CC} void @print(ptr ${OUTPUT}, i32 %shown)
  br label %next
done:
  ret i32 0
}
