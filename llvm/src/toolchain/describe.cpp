// Prints the tables of one subtarget for mirfuzz: describe PART TRIPLE ARCH CPU FEATURES ABI.
//
// PART is "backend" for what all subtargets of a back end share, which is large, or "subtarget" for
// the rest. The output is little-endian numbers. A list or a string starts with its length in 32
// bits. mir/src/target/load.rs reads the fields in the order in which they are written here.

#include "machine.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Host.h"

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

// By id, since what `regclasses()` yields differs between releases.
static std::vector<const TargetRegisterClass *> classesOf(const TargetRegisterInfo &TRI) {
  std::vector<const TargetRegisterClass *> Classes;
  for (unsigned Id = 0; Id < TRI.getNumRegClasses(); ++Id)
    Classes.push_back(TRI.getRegClass(Id));
  return Classes;
}

// The printers of the part that a back end shares.
namespace backend {

static void subregIndices(const TargetRegisterInfo &TRI) {
  u32(TRI.getNumSubRegIndices());
  for (unsigned I = 0; I < TRI.getNumSubRegIndices(); ++I) {
    text(I ? TRI.getSubRegIndexName(I) : "");
    u64(TRI.getSubRegIndexLaneMask(I).getAsInteger());
  }
}

static void registers(const TargetRegisterInfo &TRI) {
  u32(TRI.getNumRegUnits());
  u32(TRI.getNumRegs());
  for (unsigned Reg = 0; Reg < TRI.getNumRegs(); ++Reg) {
    text(Reg ? StringRef(TRI.getName(Reg)).lower() : "noreg");
    u8(Reg && TRI.isInAllocatableClass(Reg));
    u8(Reg && (!TRI.subregs(Reg).empty() || !TRI.superregs(Reg).empty() ||
               MCRegAliasIterator(Reg, &TRI, false).isValid()));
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
  for (const TargetRegisterClass *Class : classesOf(TRI)) {
    text(StringRef(TRI.getRegClassName(Class)).lower());
    u8(Class->isAllocatable());
    u8(Class->CoveredBySubRegs);
    u64(Class->getLaneMask().getAsInteger());
    ids(*Class);
    std::vector<unsigned> Subclasses, Indices;
    for (const TargetRegisterClass *Other : classesOf(TRI))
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

// In the order of the constants of `Traits` in mir/src/target/opcode.rs.
static uint32_t traits(const MCInstrDesc &D) {
  uint32_t Bits = 0, Bit = 0;
  for (bool Has : {D.isPreISelOpcode(), D.isVariadic(), D.variadicOpsAreDefs(), D.isPseudo(),
                   D.isMetaInstruction(), D.isReturn(), D.isCall(), D.isBarrier(),
                   D.isTerminator(), D.isBranch(), D.isIndirectBranch(), D.mayLoad(),
                   D.mayStore(), D.hasUnmodeledSideEffects(), D.isPredicable(), D.isConvergent(),
                   D.isRematerializable(), D.isCommutable(), D.isMoveReg(), D.isMoveImmediate(),
                   D.usesCustomInsertionHook(), D.hasExtraSrcRegAllocReq(),
                   D.hasExtraDefRegAllocReq(),
                   isPreISelGenericOpcode(D.Opcode) || isPreISelGenericOptimizationHint(D.Opcode),
                   D.isBitcast()})
    Bits |= uint32_t(Has) << Bit++;
  return Bits;
}

static void opcodes(const TargetInstrInfo &TII) {
  u32(TII.getNumOpcodes());
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    text(TII.getName(Opcode));
    u8(Desc.getNumDefs());
    u32(traits(Desc));
    ids(Desc.implicit_defs());
    ids(Desc.implicit_uses());
  }
}

// Those of all targets, and of this one.
static void intrinsics(const Triple &TT, LLVMContext &Context) {
  std::string Own = ("llvm." + Triple::getArchTypePrefix(TT.getArch()) + ".").str();
  std::vector<Intrinsic::ID> List;
  for (Intrinsic::ID Id = 1; Id < Intrinsic::num_intrinsics; ++Id) {
#if LLVM_VERSION_MAJOR >= 20
    bool OfTarget = Intrinsic::isTargetIntrinsic(Id);
#else
    bool OfTarget = Function::isTargetIntrinsic(Id);
#endif
    if (!OfTarget || Intrinsic::getBaseName(Id).starts_with(Own))
      List.push_back(Id);
  }
  u32(List.size());
  for (Intrinsic::ID Id : List) {
#if LLVM_VERSION_MAJOR >= 21
    AttributeSet Attributes = Intrinsic::getFnAttributes(Context, Id);
#else
    AttributeSet Attributes = Intrinsic::getAttributes(Context, Id).getFnAttrs();
#endif
    text(Intrinsic::getBaseName(Id));
    u8(!Attributes.getMemoryEffects().doesNotAccessMemory());
    u8(Attributes.hasAttribute(Attribute::Convergent));
  }
}

template <typename Pairs> static void names(const Pairs &List) {
  u32(List.size());
  for (auto [Value, Name] : List)
    text(Name);
}

static void print(const MachineFunction &MF) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  subregIndices(TRI);
  registers(TRI);
  classes(TRI);
  masks(TRI);
  opcodes(TII);
  intrinsics(MF.getTarget().getTargetTriple(), MF.getFunction().getContext());
  names(TII.getSerializableDirectMachineOperandTargetFlags());
  names(TII.getSerializableBitmaskMachineOperandTargetFlags());
  names(TII.getSerializableMachineMemOperandTargetFlags());
  names(TII.getSerializableTargetIndices());
}

} // namespace backend

static Function &emptyFunction(Module &M) {
  return *Function::Create(FunctionType::get(Type::getVoidTy(M.getContext()), false),
                           Function::ExternalLinkage, "f", M);
}

// The printers of the rest. Where a table has a row in both parts, this one has no length.
namespace subtarget {

// The registers that are reserved in functions that need as many, or as few, as can be.
static std::vector<BitVector> reservedAtExtremes(Module &M, MachineModuleInfo &MMI) {
  std::vector<BitVector> Sets;
  auto Add = [&](MachineFunction &MF) {
    Sets.push_back(MF.getSubtarget().getRegisterInfo()->getReservedRegs(MF));
  };
  Function &Framed = emptyFunction(M);
  Framed.addFnAttr("frame-pointer", "all");
  Framed.addFnAttr("stackrealign");
  MachineFunction &MF = MMI.getOrCreateMachineFunction(Framed);
  MF.setHasInlineAsm(true);
  MF.getFrameInfo().setHasCalls(true);
  MF.getFrameInfo().setFrameAddressIsTaken(true);
  MF.getFrameInfo().CreateVariableSizedObject(Align(256), nullptr);
  MF.getFrameInfo().CreateFixedObject(4, 0, false);
  MF.getFrameInfo().setLocalFrameSize(1 << 16);
  Add(MF);
  // AArch64 keeps its frame pointer until it knows the size of the call frames.
  MachineFunction &Leaf = MMI.getOrCreateMachineFunction(emptyFunction(M));
  Leaf.getFrameInfo().setMaxCallFrameSize(0);
  Add(Leaf);
  if (MF.getTarget().getTargetTriple().isAMDGCN()) {
    Function &Kernel = emptyFunction(M);
    Kernel.setCallingConv(CallingConv::AMDGPU_KERNEL);
    Kernel.addFnAttr("amdgpu-flat-work-group-size", "1,1");
    Kernel.addFnAttr("amdgpu-waves-per-eu", "1,1");
    Add(MMI.getOrCreateMachineFunction(Kernel));
  }
  return Sets;
}

static void registers(const MachineFunction &MF, ArrayRef<BitVector> Extremes) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  BitVector Reserved = TRI.getReservedRegs(MF);
  for (unsigned Reg = 0; Reg < TRI.getNumRegs(); ++Reg) {
    u8(Reserved[Reg]);
    u8(any_of(Extremes, [&](const BitVector &Set) { return Set[Reg] != Reserved[Reg]; }));
    u8(Reg && TRI.isConstantPhysReg(Reg));
  }
}

static void size(TypeSize Size) {
  u32(Size.getKnownMinValue());
  u8(Size.isScalable());
}

static void classes(const MachineFunction &MF) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  for (const TargetRegisterClass *Class : classesOf(TRI)) {
    size(TRI.getRegSizeInBits(*Class));
    std::vector<MVT> Types;
    bool Untyped = false;
    for (auto Type = TRI.legalclasstypes_begin(*Class); *Type != MVT::Other; ++Type) {
      Untyped |= *Type == MVT::Untyped;
      if (MVT(*Type).isInteger() || MVT(*Type).isFloatingPoint())
        Types.push_back(*Type);
    }
    u8(Untyped);
    u32(Types.size());
    for (MVT Type : Types) {
      u32(Type.getScalarSizeInBits());
      u16(Type.isVector() ? Type.getVectorMinNumElements() : 1);
      u8(Type.isScalableVector());
    }
  }
}

static void banks(const RegisterBankInfo *RBI, const TargetRegisterInfo &TRI) {
  u32(RBI ? RBI->getNumRegBanks() : 0);
  for (unsigned I = 0; RBI && I < RBI->getNumRegBanks(); ++I) {
    text(StringRef(RBI->getRegBank(I).getName()).lower());
    u32(RBI->getMaximumSize(I));
    std::vector<unsigned> Covered;
    for (const TargetRegisterClass *Class : classesOf(TRI))
      if (RBI->getRegBank(I).covers(*Class))
        Covered.push_back(Class->getID());
    ids(Covered);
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

static void opcodes(const TargetInstrInfo &TII, const MachineFunction &MF) {
  // Thousands of opcodes have the same operands: a list is written once, where it is first used.
  StringMap<unsigned> OperandLists;
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    size_t Start = Out.size();
    operands(TII.get(Opcode), MF);
    StringRef Written = StringRef(Out).substr(Start);
    auto [List, IsNew] = OperandLists.try_emplace(Written, OperandLists.size());
    Out.resize(Start);
    u32(List->second);
    if (IsNew)
      Out += List->first();
  }
  u32(TII.getCallFrameSetupOpcode());
  u32(TII.getCallFrameDestroyOpcode());
}

// Whether the back end explains any block's end: one that does knows that an empty block falls through.
static bool analyzesBranches(MachineFunction &MF) {
  MachineBasicBlock *Empty = MF.CreateMachineBasicBlock(), *Taken = nullptr, *Other = nullptr;
  MF.push_back(Empty);
  SmallVector<MachineOperand, 4> Condition;
  return !MF.getSubtarget().getInstrInfo()->analyzeBranch(*Empty, Taken, Other, Condition);
}

static void legalTypes(const TargetLowering &TLI) {
  std::vector<std::string> Names;
  for (MVT Type : MVT::all_valuetypes())
    if ((Type.isInteger() || Type.isFloatingPoint() || Type == MVT::x86amx) &&
        TLI.isTypeLegal(Type))
      Names.push_back(EVT(Type).getEVTString());
  u32(Names.size());
  for (const std::string &Name : Names)
    text(Name);
}

static void print(MachineFunction &MF, Module &M, MachineModuleInfo &MMI) {
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  const TargetRegisterInfo &TRI = *STI.getRegisterInfo();
  text(MF.getTarget().getTarget().getName());
  u32(LLVM_VERSION_MAJOR);
  text(MF.getTarget().getTargetTriple().str());
  text(M.getDataLayoutStr());
  u8(STI.enableSubRegLiveness());
  for (unsigned I = 0; I < TRI.getNumSubRegIndices(); ++I) {
    u16(I ? TRI.getSubRegIdxOffset(I) : None);
    u16(I ? TRI.getSubRegIdxSize(I) : None);
  }
  registers(MF, reservedAtExtremes(M, MMI));
  classes(MF);
  banks(STI.getRegBankInfo(), TRI);
  opcodes(*STI.getInstrInfo(), MF);
  std::vector<unsigned> CalleeSaved;
  for (const MCPhysReg *Reg = TRI.getCalleeSavedRegs(&MF); Reg && *Reg; ++Reg)
    CalleeSaved.push_back(*Reg);
  ids(CalleeSaved);
#if LLVM_VERSION_MAJOR >= 21
  u32(STI.getTargetLowering()->getVectorIdxWidth(M.getDataLayout()));
#else
  u32(STI.getTargetLowering()->getVectorIdxTy(M.getDataLayout()).getFixedSizeInBits());
#endif
  u8(STI.getFrameLowering()->getStackGrowthDirection() == TargetFrameLowering::StackGrowsDown);
  u8(analyzesBranches(MF));
#if LLVM_VERSION_MAJOR >= 23
  u8(LLT::getUseExtended());
#else
  u8(false);
#endif
  unsigned StackPointer = STI.getTargetLowering()->getStackPointerRegisterToSaveRestore();
  u16(StackPointer ? StackPointer : None);
  legalTypes(*STI.getTargetLowering());
}

} // namespace subtarget

int main(int, char **Argv) {
  StringRef Part = *++Argv;
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  std::string TripleName = *Argv[1] ? Argv[1] : sys::getDefaultTargetTriple();
  auto *TM =
      static_cast<CodeGenMachine *>(makeMachine(TripleName, Argv[2], Argv[3], Argv[4], Argv[5]));

  // Reserved registers and some operand classes are asked of a function, so make an empty one.
  LLVMContext Context;
  Module M("describe", Context);
  M.setDataLayout(layoutOf(*TM));
  MachineModuleInfo MMI(TM);
  MachineFunction &MF = MMI.getOrCreateMachineFunction(emptyFunction(M));
  if (Part == "backend")
    backend::print(MF);
  else
    subtarget::print(MF, M, MMI);
  outs() << Out;
  outs().flush();
  // Tearing LLVM down takes time and tells nothing.
  std::_Exit(0);
}
