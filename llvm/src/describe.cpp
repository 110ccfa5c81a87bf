// Prints the tables of one subtarget for mirfuzz: describe TRIPLE ARCH CPU FEATURES.
//
// The output is little-endian numbers. A list or a string starts with its length in 32 bits.
// mir/src/target/load.rs reads the fields in the order in which they are written here.

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <map>

using namespace llvm;

#if LLVM_VERSION_MAJOR >= 20
using CodeGenMachine = TargetMachine;
#else
using CodeGenMachine = LLVMTargetMachine;
#endif

static constexpr unsigned None = 0xffff;
static std::string Out;

static void number(uint64_t Value, unsigned Bytes) {
  for (unsigned I = 0; I < Bytes; ++I)
    Out.push_back(char(Value >> (8 * I)));
}
static void u8(uint64_t Value) { number(Value, 1); }
static void u16(uint64_t Value) { number(Value, 2); }
static void u32(uint64_t Value) { number(Value, 4); }
static void u64(uint64_t Value) { number(Value, 8); }

static void text(StringRef Text) {
  u32(Text.size());
  Out += Text;
}

// Writes a list of 16-bit ids.
template <typename Range> static void ids(const Range &Ids) {
  std::vector<unsigned> List;
  for (auto Id : Ids)
    List.push_back(static_cast<unsigned>(Id));
  u32(List.size());
  for (unsigned Id : List)
    u16(Id);
}

static void classId(const TargetRegisterClass *Class) { u16(Class ? Class->getID() : None); }

static void subregIndices(const TargetRegisterInfo &TRI) {
  u32(TRI.getNumSubRegIndices());
  for (unsigned I = 0; I < TRI.getNumSubRegIndices(); ++I) {
    text(I ? StringRef(TRI.getSubRegIndexName(I)).lower() : "");
    u64(TRI.getSubRegIndexLaneMask(I).getAsInteger());
    u16(I ? TRI.getSubRegIdxOffset(I) : None);
    u16(I ? TRI.getSubRegIdxSize(I) : None);
  }
}

static void registers(const TargetRegisterInfo &TRI, const MachineFunction &MF) {
  BitVector Reserved = TRI.getReservedRegs(MF);
  u32(TRI.getNumRegUnits());
  u32(TRI.getNumRegs());
  for (unsigned Reg = 0; Reg < TRI.getNumRegs(); ++Reg) {
    text(Reg ? StringRef(TRI.getName(Reg)).lower() : "noreg");
    u8(Reserved[Reg]);
    u8(Reg && TRI.isConstantPhysReg(Reg));
    std::vector<unsigned> Units, Indices, Subregs;
    if (Reg) {
      for (auto Unit : TRI.regunits(Reg))
        Units.push_back(static_cast<unsigned>(Unit));
      for (MCSubRegIndexIterator Sub(Reg, &TRI); Sub.isValid(); ++Sub) {
        Indices.push_back(Sub.getSubRegIndex());
        Subregs.push_back(Sub.getSubReg());
      }
    }
    ids(Units);
    ids(Indices);
    ids(Subregs);
  }
}

static void classes(const TargetRegisterInfo &TRI) {
  u32(TRI.getNumRegClasses());
  for (const TargetRegisterClass *Class : TRI.regclasses()) {
    text(StringRef(TRI.getRegClassName(Class)).lower());
    TypeSize Size = TRI.getRegSizeInBits(*Class);
    u32(Size.getKnownMinValue());
    u8(Size.isScalable());
    u8(Class->isAllocatable());
    u8(Class->CoveredBySubRegs);
    u64(Class->getLaneMask().getAsInteger());
    ids(*Class);
    std::vector<unsigned> Subclasses, Indices;
    for (const TargetRegisterClass *Other : TRI.regclasses())
      if (Class->hasSubClassEq(Other))
        Subclasses.push_back(Other->getID());
    ids(Subclasses);
    for (unsigned I = 1; I < TRI.getNumSubRegIndices(); ++I)
      if (TRI.getSubClassWithSubReg(Class, I))
        Indices.push_back(I);
    u32(Indices.size());
    for (unsigned I : Indices) {
      u16(I);
      classId(TRI.getSubClassWithSubReg(Class, I));
      classId(TRI.getSubRegisterClass(Class, I));
    }
  }
}

static void masks(const TargetRegisterInfo &TRI) {
  u32(TRI.getRegMasks().size());
  for (auto [Name, Mask] : zip(TRI.getRegMaskNames(), TRI.getRegMasks())) {
    text(StringRef(Name).lower());
    std::vector<unsigned> Preserved;
    for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
      if (!MachineOperand::clobbersPhysReg(Mask, Reg))
        Preserved.push_back(Reg);
    ids(Preserved);
  }
}

static void banks(const RegisterBankInfo *RBI) {
  u32(RBI ? RBI->getNumRegBanks() : 0);
  for (unsigned I = 0; RBI && I < RBI->getNumRegBanks(); ++I) {
    text(StringRef(RBI->getRegBank(I).getName()).lower());
    u32(RBI->getMaximumSize(I));
  }
}

static void operands(const MCInstrDesc &Desc, const MachineFunction &MF) {
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  u32(Desc.getNumOperands());
  for (unsigned I = 0; I < Desc.getNumOperands(); ++I) {
    const MCOperandInfo &Info = Desc.operands()[I];
#if LLVM_VERSION_MAJOR >= 22
    classId(STI.getInstrInfo()->getRegClass(Desc, I));
#else
    classId(STI.getInstrInfo()->getRegClass(Desc, I, STI.getRegisterInfo(), MF));
#endif
    u8(Info.OperandType);
    u8(Info.isPredicate());
    u8(Info.isOptionalDef());
    u8(Desc.getOperandConstraint(I, MCOI::EARLY_CLOBBER) != -1);
    u16(Desc.getOperandConstraint(I, MCOI::TIED_TO));
  }
}

// In the order of the constants of `Traits` in mir/src/target/opcode.rs.
static uint32_t traits(const MCInstrDesc &D) {
  uint32_t Bits = 0, Bit = 0;
  for (bool Has : {D.isPreISelOpcode(), D.isVariadic(), D.variadicOpsAreDefs(), D.isPseudo(),
                   D.isMetaInstruction(), D.isReturn(), D.isCall(), D.isBarrier(),
                   D.isTerminator(), D.isBranch(), D.isIndirectBranch(), D.mayLoad(),
                   D.mayStore(), D.hasUnmodeledSideEffects(), D.isPredicable(), D.isConvergent(),
                   D.isRematerializable(), D.isCommutable(), D.isMoveReg(), D.isMoveImmediate(),
                   D.usesCustomInsertionHook(), D.hasExtraSrcRegAllocReq(),
                   D.hasExtraDefRegAllocReq()})
    Bits |= uint32_t(Has) << Bit++;
  return Bits;
}

static void opcodes(const TargetInstrInfo &TII, const MachineFunction &MF) {
  // Thousands of opcodes have the same operands: a list is written once, where it is first used.
  std::map<std::string, unsigned> OperandLists;
  u32(TII.getNumOpcodes());
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    text(TII.getName(Opcode));
    u8(Desc.getNumDefs());
    u32(traits(Desc));
    ids(Desc.implicit_defs());
    ids(Desc.implicit_uses());
    size_t Start = Out.size();
    operands(Desc, MF);
    auto [List, IsNew] = OperandLists.try_emplace(Out.substr(Start), OperandLists.size());
    Out.resize(Start);
    u32(List->second);
    if (IsNew)
      Out += List->first;
  }
  u32(TII.getCallFrameSetupOpcode());
  u32(TII.getCallFrameDestroyOpcode());
}

int main(int, char **Argv) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  Triple TT(Triple::normalize(*Argv[1] ? Argv[1] : sys::getDefaultTargetTriple()));
  std::string Error;
  const Target *T = TargetRegistry::lookupTarget(Argv[2], TT, Error);
  if (!T) {
    errs() << Error << '\n';
    return 1;
  }
#if LLVM_VERSION_MAJOR >= 21
  const Triple &TripleArgument = TT;
#else
  const std::string &TripleArgument = TT.str();
#endif
  auto *TM = static_cast<CodeGenMachine *>(
      T->createTargetMachine(TripleArgument, Argv[3], Argv[4], TargetOptions(), std::nullopt));

  // Reserved registers and some operand classes are asked of a function, so make an empty one.
  LLVMContext Context;
  Module M("describe", Context);
  M.setDataLayout(TM->createDataLayout());
  Function *F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                                 Function::ExternalLinkage, "f", M);
  MachineModuleInfo MMI(TM);
  MachineFunction &MF = MMI.getOrCreateMachineFunction(*F);
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  const TargetRegisterInfo &TRI = *STI.getRegisterInfo();

  text(TT.str());
  text(M.getDataLayoutStr());
  u8(STI.enableSubRegLiveness());
  subregIndices(TRI);
  registers(TRI, MF);
  classes(TRI);
  masks(TRI);
  banks(STI.getRegBankInfo());
  opcodes(*STI.getInstrInfo(), MF);
  outs() << Out;
  outs().flush();
  // Tearing LLVM down takes time and tells nothing.
  std::_Exit(0);
}
