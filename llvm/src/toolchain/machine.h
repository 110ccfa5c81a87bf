// What describe.cpp and sieve.cpp share. mirfuzz puts it in the place of their #include.

#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

// Exits if this LLVM has no such target.
static llvm::TargetMachine *makeMachine(const std::string &TripleName, const char *Arch,
                                        const char *CPU, const char *Features, const char *ABI) {
  llvm::Triple TT(llvm::Triple::normalize(TripleName));
  std::string Error;
  const llvm::Target *T = llvm::TargetRegistry::lookupTarget(Arch, TT, Error);
  if (!T) {
    llvm::errs() << Error << '\n';
    std::_Exit(1);
  }
  llvm::TargetOptions Options;
  Options.MCOptions.ABIName = ABI;
#if LLVM_VERSION_MAJOR >= 21
  return T->createTargetMachine(TT, CPU, Features, Options, std::nullopt);
#else
  return T->createTargetMachine(TT.str(), CPU, Features, Options, std::nullopt);
#endif
}

static std::string layoutOf(const llvm::TargetMachine &Machine) {
#if LLVM_VERSION_MAJOR >= 22
  return Machine.getTargetTriple().computeDataLayout(Machine.Options.MCOptions.ABIName);
#else
  return Machine.createDataLayout().getStringRepresentation();
#endif
}
