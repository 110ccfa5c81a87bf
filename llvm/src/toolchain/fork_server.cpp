// Preloaded into llc, this stops it just before main, and forks it once for each request.
//
// By then the libraries are loaded and relocated and their constructors have run, which is most of
// what a short run costs. llc has not yet seen its arguments, so each fork can have its own.
//
// Standard input is a socket of packets. A request is the words of a command line, each ended by a
// NUL, and carries the fork's three standard files. The answer is the fork's id, or -1. The server
// ends when the socket is closed.

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <initializer_list>
#include <link.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

using Main = int (*)(int, char **, char **);

static constexpr int Files = 3;
static char Request[1 << 16];
static char *Words[sizeof Request + 1];
static Main RealMain;

// LLVM writes each word of a dump to standard error by itself. Whole lines take far fewer calls, and a
// machine function is held back until its end, or until LLVM dies in printing it.
static char Line[1 << 15];
static size_t LineLength;
static bool IsInFunction;

static bool startsWith(const void *Bytes, size_t Count, const char *Start) {
  return Count >= std::strlen(Start) && std::memcmp(Bytes, Start, std::strlen(Start)) == 0;
}

[[gnu::destructor]] static void flushLine() {
  for (size_t Done = 0; Done < LineLength;) {
    long Count = syscall(SYS_write, STDERR_FILENO, Line + Done, LineLength - Done);
    if (Count < 0 && errno != EINTR)
      break;
    Done += Count < 0 ? 0 : Count;
  }
  LineLength = 0;
}

extern "C" ssize_t write(int File, const void *Bytes, size_t Count) {
  if (File == STDERR_FILENO && Count > sizeof Line - LineLength)
    flushLine();
  if (File != STDERR_FILENO || Count > sizeof Line)
    return syscall(SYS_write, File, Bytes, Count);
  std::memcpy(Line + LineLength, Bytes, Count);
  LineLength += Count;
  if (startsWith(Bytes, Count, "# Machine code for function "))
    IsInFunction = true;
  for (const char *End : {"\n# End machine code", "PLEASE submit", "Stack dump", "LLVM ERROR"})
    IsInFunction &= !startsWith(Bytes, Count, End);
  if (!IsInFunction && std::memchr(Bytes, '\n', Count))
    flushLine();
  return Count;
}

// Naming one frame of a stack trace takes a search through all of LLVM's symbols. Forks have one
// layout of addresses, so they share what they have found.
struct Frame {
  std::atomic<const void *> Address;
  std::atomic<bool> IsNamed;
  Dl_info Name;
};
static constexpr size_t FrameCount = 1 << 12;
static Frame *Frames;
static decltype(&dladdr) RealDladdr;

extern "C" int dladdr(const void *Address, Dl_info *Name) noexcept {
  if (!RealDladdr)
    RealDladdr = reinterpret_cast<decltype(&dladdr)>(dlsym(RTLD_NEXT, __func__));
  if (!Frames)
    return RealDladdr(Address, Name);
  Frame &Known = Frames[reinterpret_cast<size_t>(Address) % (FrameCount - 3)];
  if (Known.Address == Address && Known.IsNamed) {
    *Name = Known.Name;
    return 1;
  }
  int Found = RealDladdr(Address, Name);
  // A plugin that one fork loads has its names in that fork alone.
  const void *Free = nullptr;
  if (Found && std::strstr(Name->dli_fname, "libLLVM") &&
      Known.Address.compare_exchange_strong(Free, Address)) {
    Known.Name = *Name;
    Known.IsNamed = true;
  }
  return Found;
}

// A fork inherits no page of a mapped file, so it faults in LLVM's code and tables anew, and then its
// heap, 4 KiB at a time. In huge pages they are a few entries of its page table.
static constexpr uintptr_t HugePage = 2 << 20;
// Copying the code costs as much as it saves in this many forks.
static constexpr int ForksBeforeCopy = 32;

static uintptr_t hugeFloor(uintptr_t Address) { return Address & -HugePage; }
static uintptr_t hugeCeiling(uintptr_t Address) { return hugeFloor(Address + HugePage - 1); }
static void *at(uintptr_t Address) { return reinterpret_cast<void *>(Address); }

static void copyToHugePages(uintptr_t Start, size_t Size, int Protection) {
  void *Room =
      mmap(nullptr, Size + HugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Room == MAP_FAILED)
    return;
  void *Copy = at(hugeCeiling(reinterpret_cast<uintptr_t>(Room)));
  if (madvise(Copy, Size, MADV_HUGEPAGE) == 0) {
    std::memcpy(Copy, at(Start), Size);
    if (mprotect(Copy, Size, Protection) == 0)
      mremap(Copy, Size, Size, MREMAP_MAYMOVE | MREMAP_FIXED, at(Start));
  }
  munmap(Room, Size + HugePage);
}

static int copyConstantSegments(dl_phdr_info *Object, size_t, void *) {
  for (int Index = 0; Index < Object->dlpi_phnum; ++Index) {
    const auto &Segment = Object->dlpi_phdr[Index];
    uintptr_t Address = Object->dlpi_addr + Segment.p_vaddr;
    uintptr_t Start = hugeCeiling(Address), End = hugeFloor(Address + Segment.p_memsz);
    if (Segment.p_type == PT_LOAD && !(Segment.p_flags & PF_W) && Start < End)
      copyToHugePages(Start, End - Start, PROT_READ | (Segment.p_flags & PF_X ? PROT_EXEC : 0));
  }
  return 0;
}

// Grows the heap without touching it, and skips to where a huge page begins.
static void prepareHeap() {
  constexpr int Size = 30 << 20;
  mallopt(M_MMAP_THRESHOLD, Size + HugePage);
  mallopt(M_TRIM_THRESHOLD, 4 * Size);
  void *volatile Room = std::malloc(Size);
  uintptr_t Next = reinterpret_cast<uintptr_t>(Room);
  std::free(Room);
  Room = std::malloc(hugeCeiling(Next) - Next);
  madvise(at(hugeCeiling(Next)), Size - HugePage, MADV_HUGEPAGE);
}

static int becomeLlc(ssize_t Length, const int (&Standard)[Files], char **Environment) {
  setpgid(0, 0);
  for (int File = 0; File < Files; ++File)
    dup2(Standard[File], File);
  for (int File : Standard)
    close(File);
  // Input comes only once mirfuzz has set the limits, and has begun to trace if it wants to.
  pollfd Input{STDIN_FILENO, POLLIN, 0};
  while (poll(&Input, 1, -1) < 0 && errno == EINTR) {
  }
  int Count = 0;
  for (char *Word = Request; Word < Request + Length; Word += std::strlen(Word) + 1)
    Words[Count++] = Word;
  return RealMain(Count, Words, Environment);
}

static int serve(int, char **, char **Environment) {
  void *Shared = mmap(nullptr, FrameCount * sizeof(Frame), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  Frames = Shared == MAP_FAILED ? nullptr : static_cast<Frame *>(Shared);
  for (long Forks = 0;; ++Forks) {
    if (Forks == ForksBeforeCopy && std::getenv("MIRFUZZ_HUGE_PAGES")) {
      dl_iterate_phdr(copyConstantSegments, nullptr);
      prepareHeap();
    }
    int Standard[Files];
    alignas(cmsghdr) char Control[CMSG_SPACE(sizeof Standard)];
    iovec Text{Request, sizeof Request};
    msghdr Message{};
    Message.msg_iov = &Text;
    Message.msg_iovlen = 1;
    Message.msg_control = Control;
    Message.msg_controllen = sizeof Control;
    ssize_t Length = recvmsg(STDIN_FILENO, &Message, 0);
    if (Length <= 0 || (Message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) || !CMSG_FIRSTHDR(&Message))
      _exit(0);
    std::memcpy(Standard, CMSG_DATA(CMSG_FIRSTHDR(&Message)), sizeof Standard);
    // The fork is mirfuzz's own child, which mirfuzz limits, waits for and counts like any other.
    pid_t Fork = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
    if (Fork == 0)
      return becomeLlc(Length, Standard, Environment);
    for (int File : Standard)
      close(File);
    if (write(STDIN_FILENO, &Fork, sizeof Fork) < 0)
      _exit(0);
  }
}

extern "C" int __libc_start_main(Main Own, int Count, char **Arguments, void *Init, void *Fini,
                                 void *LoaderFini, void *StackEnd) {
  RealMain = Own;
  auto Start = reinterpret_cast<decltype(&__libc_start_main)>(dlsym(RTLD_NEXT, __func__));
  return Start(serve, Count, Arguments, Init, Fini, LoaderFini, StackEnd);
}
