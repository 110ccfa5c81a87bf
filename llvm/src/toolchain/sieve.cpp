// Answers many small questions about one subtarget for mirfuzz:
// MILLISECONDS=N sieve TRIPLE CPU FEATURES ABI [OPTION...].
//
// Most intrinsics do not select for most types, and each such failure ends an llc. Here it costs a
// fraction of a millisecond. The answers only choose what llc is given: they are never a verdict.
//
// Each question on standard input ends in a NUL, and gets one line. An empty line means no, and
// "!" that LLVM crashed. One that takes more than N ms of CPU time gets a no.
//
//   slots NAME               "=", and a letter for each type that the intrinsic is overloaded on
//   signature NAME\tTYPE...  its full name, result and parameters, with "#" before an immediate
//   verify IR                "=" if the module is valid
//   select IR                "=" if the module is valid and passes instruction selection
//   features IR              the same, and then a digit for each feature of its first function

#include "machine.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/InitializePasses.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

#include <csetjmp>
#include <csignal>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

// A refusal leaks all that the question had allocated, so a child answers only this many.
static constexpr size_t QuestionsOfAChild = 400;

static TargetMachine *Machine;
static std::string Layout;
static std::jmp_buf Refused;

[[noreturn]] static void refuse() { std::longjmp(Refused, 1); }

struct Refuser : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (Info.getSeverity() <= DS_Warning)
      refuse();
    return true;
  }
};

static Intrinsic::ID intrinsicNamed(StringRef Name) {
#if LLVM_VERSION_MAJOR >= 20
  return Intrinsic::lookupIntrinsicID(Name);
#else
  return Function::lookupIntrinsicID(Name);
#endif
}

// Integer, float, vector, pointer, vector of Pointers, or any.
static std::string slots(StringRef Name) {
  using Entry = Intrinsic::IITDescriptor;
  SmallVector<Entry> Entries;
  Intrinsic::getIntrinsicInfoTableEntries(intrinsicNamed(Name), Entries);
  std::string Letters = "=";
  for (const Entry &E : Entries) {
    if (E.Kind == Entry::VecOfAnyPtrsToElt)
      Letters += 'P';
#if LLVM_VERSION_MAJOR >= 23
    if (E.Kind != Entry::Overloaded || E.getOverloadIndex() + 1 < Letters.size())
      continue;
    auto [Shape, Element] = E.getOverloadConstraints();
    Letters += Element == Entry::EC_Integer   ? 'i'
               : Element == Entry::EC_Float   ? 'f'
               : Element == Entry::EC_Pointer ? 'p'
               : Shape == Entry::VC_Vector    ? 'v'
                                              : 'a';
#else
    if (E.Kind == Entry::Argument && E.getArgumentNumber() + 1 == Letters.size() &&
        E.getArgumentKind() != Entry::AK_MatchType)
      Letters += "aifvp"[E.getArgumentKind()];
#endif
  }
  return Letters;
}

static std::string signature(StringRef Question, LLVMContext &Context) {
  SmallVector<StringRef> Words;
  Question.split(Words, '\t');
  Module M("sieve", Context);
  SmallVector<Type *> Types;
  for (StringRef Word : drop_begin(Words)) {
    SMDiagnostic Problem;
    if (!Types.emplace_back(parseType(Word.str(), Problem, M)))
      return "";
  }
#if LLVM_VERSION_MAJOR >= 20
  Function *F = Intrinsic::getOrInsertDeclaration(&M, intrinsicNamed(Words[0]), Types);
#else
  Function *F = Intrinsic::getDeclaration(&M, intrinsicNamed(Words[0]), Types);
#endif
  if (F->isVarArg() || F->doesNotReturn() || F->hasFnAttribute(Attribute::ReturnsTwice))
    return "";
  std::string Line;
  raw_string_ostream Out(Line);
  Out << F->getName() << '\t' << *F->getReturnType();
  for (const Argument &Parameter : F->args())
    Out << (Parameter.hasAttribute(Attribute::ImmArg) ? "\t#" : "\t") << *Parameter.getType();
  return Line;
}

static std::string select(StringRef Text, StringRef Kind, LLVMContext &Context) {
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseAssemblyString((Layout + Text).str(), Problem, Context);
  if (!M || verifyModule(*M))
    return "";
  std::string Answer = "=";
  if (Kind == "verify")
    return Answer;
  if (Kind == "features") {
    const FeatureBitset &Bits = Machine->getSubtargetImpl(*M->begin())->getFeatureBits();
    for (unsigned Bit = 0; Bit < Bits.size(); ++Bit)
      Answer += Bits.test(Bit) ? '1' : '0';
  }
  raw_null_ostream Nowhere;
  legacy::PassManager Passes;
  if (Machine->addPassesToEmitFile(Passes, Nowhere, nullptr, CodeGenFileType::Null))
    return "";
  Passes.run(*M);
  return Answer;
}

static std::string answer(StringRef Question) {
  if (setjmp(Refused))
    return "";
  LLVMContext Context;
  Context.setDiagnosticHandler(std::make_unique<Refuser>());
  auto [Kind, Rest] = Question.split(' ');
  if (Kind == "slots")
    return slots(Rest);
  if (Kind == "signature")
    return signature(Rest, Context);
  return select(Rest, Kind, Context);
}

static void say(StringRef Line) {
  outs() << Line << '\n';
  outs().flush();
}

int main(int Count, char **Argv) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  initializeCore(*PassRegistry::getPassRegistry());
  initializeCodeGen(*PassRegistry::getPassRegistry());
  // The ABI stands in for the program's name.
  cl::ParseCommandLineOptions(Count - 4, Argv + 4);
  Machine = makeMachine(Argv[1], "", Argv[2], Argv[3], Argv[4]);
  Layout = "target datalayout = \"" + layoutOf(*Machine) + "\"\ntarget triple = \"" +
           Machine->getTargetTriple().str() + "\"\n";
  install_fatal_error_handler([](void *, const char *, bool) { refuse(); });
  // Each child would otherwise make the subtarget anew.
  answer("select define void @f() { ret void }");

  long Milliseconds = std::atol(std::getenv("MILLISECONDS"));
  itimerval TimeOfAQuestion{{0, 0}, {Milliseconds / 1000, Milliseconds % 1000 * 1000}};
  auto Input = MemoryBuffer::getSTDIN();
  SmallVector<StringRef> Questions;
  (*Input)->getBuffer().split(Questions, '\0', -1, /*KeepEmpty=*/false);
  auto &Next = *static_cast<size_t *>(
      mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  while (Next < Questions.size()) {
    size_t End = std::min(Questions.size(), Next + QuestionsOfAChild);
    pid_t Child = fork();
    if (Child == 0) {
      close(STDERR_FILENO);
      for (; Next < End; ++Next) {
        setitimer(ITIMER_PROF, &TimeOfAQuestion, nullptr);
        say(answer(Questions[Next]));
      }
      std::_Exit(0);
    }
    int Status = 0;
    if (Child < 0 || waitpid(Child, &Status, 0) < 0)
      return 1;
    if (Next < End) {
      say(WIFSIGNALED(Status) && WTERMSIG(Status) == SIGPROF ? "" : "!");
      ++Next;
    }
  }
  std::_Exit(0);
}
