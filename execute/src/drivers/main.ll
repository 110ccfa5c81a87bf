; Reads a script and does what it says. A command is four words: what to do, an address, a length
; and one to spare. Data is padded to 8 bytes, in the script and in the output.
; The assembly of each machine has `scan` and `print`, which read and write once.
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
  %data = getelementptr i8, ptr %command, i32 16
  %what = load i32, ptr %command
  %number = load i32, ptr %address.place
  %length = load i32, ptr %length.place
  %above = add i32 %length, 7
  %padded = and i32 %above, -8
  %address = inttoptr i32 %number to ptr
  switch i32 %what, label %done [ i32 1, label %write  i32 2, label %show  i32 3, label %run  i32 4, label %flush ]
write:
  call void @driver.move(ptr %address, ptr %data, i32 %length)
  %after = getelementptr i8, ptr %data, i32 %padded
  br label %next
show:
  %place = getelementptr i8, ptr ${OUTPUT}, i32 %shown
  call void @driver.move(ptr %place, ptr %address, i32 %length)
  %total = add i32 %shown, %padded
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

; Most of an emulator's time goes here, so it takes 8 bytes at once where it can.
define internal void @driver.move(ptr %to, ptr %from, i32 %length) nounwind {
entry:
  %to.number = ptrtoint ptr %to to i32
  %from.number = ptrtoint ptr %from to i32
  %both = or i32 %to.number, %from.number
  %all = or i32 %both, %length
  %odd = and i32 %all, 7
  %is.whole = icmp eq i32 %odd, 0
  br i1 %is.whole, label %word, label %bytes
word:
  %left = phi i32 [ %length, %entry ], [ %index, %word ]
  %index = sub i32 %left, 8
  %source = getelementptr i8, ptr %from, i32 %index
  %target = getelementptr i8, ptr %to, i32 %index
  %value = load volatile i64, ptr %source, align 8
  store volatile i64 %value, ptr %target, align 8
  %more = icmp ne i32 %index, 0
  br i1 %more, label %word, label %done
bytes:
  call ptr @driver.copy(ptr %to, ptr %from, i32 %length)
  br label %done
done:
  ret void
}
