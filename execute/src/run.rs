//! Runs a batch, and compares what each function does with what it must.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use mirfuzz_ir::eval::{self, Lane, Object, Place};
use mirfuzz_ir::{Class, Format, Int, Layout, Type};
use mirfuzz_llvm::process::{self, Ending, Finished, Limits};
use mirfuzz_llvm::{Args, Confinement};

use crate::caller::at;
use crate::link::{self, Linked};
use crate::machines::VectorLength;
use crate::plan::{Datum, Plan, Role};
use crate::verdict::{Mismatch, Observation, Spot, Symptom, Verdict};
use crate::{Compiler, Error, Platform, Subject, unrunnable};

/// A function takes milliseconds, most of which QEMU spends translating it.
const RUN_TIME: Duration = Duration::from_secs(2);
/// A run takes trials until its script is this long.
const MOST_SCRIPT_BYTES: usize = 4 << 20;
/// After so many functions have ended the program, the rest of a batch is given up.
const MOST_DEATHS: usize = 12;
/// Data in a script and in the output takes a multiple of so many bytes.
const PADDING: usize = 8;
/// How the names start that the machine outliner gives.
const OUTLINED: &str = "OUTLINED_FUNCTION_";
const SIGILL: i32 = 4;
const SIGILL_OF_BOARD: i32 = 128 + SIGILL;

/// The commands of `drivers/main.ll`.
#[derive(Clone, Copy)]
enum Step {
    End,
    Write,
    Show,
    Run,
    Flush,
}

/// Builds and runs programs for one platform.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub compiler: Compiler<'a>,
    pub platform: &'a Platform,
    /// The command that callers and stubs are compiled with.
    pub support: &'a Args,
}

impl Runner<'_> {
    /// One verdict for each subject, when it is compiled under the platform's command.
    pub fn run(self, subjects: &[&Subject]) -> Result<Vec<Verdict>, Error> {
        let built = self.compiler.functions(&self.platform.args, subjects)?;
        let mut verdicts = vec![Verdict::Right(Vec::new()); subjects.len()];
        for index in built.failures.into_keys() {
            verdicts[index] = Verdict::Uncompiled;
        }
        self.finish(subjects, &built.objects, verdicts)
    }

    /// The verdict on one subject, whose module has been made into `object` in some other way.
    pub fn run_object(self, subject: &Subject, object: Vec<u8>) -> Result<Verdict, Error> {
        Ok(self
            .finish(&[subject], &[object], vec![Verdict::Right(Vec::new())])?
            .remove(0))
    }

    fn finish(
        self,
        subjects: &[&Subject],
        objects: &[Vec<u8>],
        mut verdicts: Vec<Verdict>,
    ) -> Result<Vec<Verdict>, Error> {
        if verdicts
            .iter()
            .any(|verdict| matches!(verdict, Verdict::Right(_)))
        {
            match self.execute(subjects, objects, &mut verdicts) {
                Err(Error::Unrunnable(reason)) => give_up(&mut verdicts, 0.., &reason),
                other => other?,
            }
        }
        Ok(verdicts)
    }

    fn execute(
        self,
        subjects: &[&Subject],
        objects: &[Vec<u8>],
        verdicts: &mut [Verdict],
    ) -> Result<(), Error> {
        Confinement::require().or_else(unrunnable)?;
        let live = |verdicts: &[Verdict]| {
            Vec::from_iter(
                (0..verdicts.len()).filter(|&index| matches!(verdicts[index], Verdict::Right(_))),
            )
        };
        let (support, callers) =
            self.compiler
                .support(self.platform, self.support, subjects, live(verdicts))?;
        for (index, complaint) in support.failures {
            verdicts[index] =
                Verdict::NotRun(format!("llc fails on its caller or a callee: {complaint}"));
        }
        let folder = tempfile::tempdir()?;
        let objects = Vec::from_iter(support.objects.iter().chain(objects).map(Vec::as_slice));
        let linked = link::link(self.compiler, self.platform, &objects, folder.path())?;
        for index in live(verdicts) {
            let subject = subjects[index];
            // Whose code the outliner has taken is known only of a function that is alone, as each
            // wrong one is before it is reported.
            let is_outlined = |user: &str| subjects.len() == 1 && user.starts_with(OUTLINED);
            let is_user = |user: &String| {
                subject.defines(user) || *user == callers[&index] || is_outlined(user)
            };
            let mut imports = linked.imports.iter().filter(|(user, _)| is_user(user));
            if let Some(reason) = imports.find_map(|(_, name)| self.lack(&linked, subject, name)) {
                verdicts[index] = Verdict::NotRun(reason);
            }
        }
        let program = Program {
            runner: self,
            linked: &linked,
            registers: Plan::registers(self.platform),
        };
        let lengths = BTreeSet::from_iter(
            subjects
                .iter()
                .flat_map(|subject| &subject.suites)
                .map(|suite| suite.length),
        );
        for length in lengths {
            let mut queue = VecDeque::new();
            for index in live(verdicts) {
                let suites = subjects[index]
                    .suites
                    .iter()
                    .enumerate()
                    .filter(|(_, suite)| suite.length == length);
                let spots = suites.flat_map(|(suite, own)| {
                    (0..own.plans.len()).map(move |plan| Spot {
                        suite,
                        plan,
                        ..Spot::default()
                    })
                });
                let caller = linked.addresses.get(&callers[&index]).copied().unwrap_or(0);
                queue.extend(spots.map(|spot| Task {
                    index,
                    subject: subjects[index],
                    spot,
                    caller,
                }));
            }
            program.work_off(queue, length, verdicts)?;
        }
        Ok(())
    }

    /// Why `subject` cannot be run, if it is for calling the library's `name`.
    fn lack(self, linked: &Linked, subject: &Subject, name: &str) -> Option<String> {
        let has = |format| {
            subject
                .module
                .functions()
                .any(|function| function.has_type(&|ty| *ty == Type::Float(format)))
        };
        let is_long_double = !name.starts_with("__") && name.ends_with('l') && name != "ceil";
        if !linked.addresses.contains_key(name) || !linked.is_complete {
            Some(format!("no runtime library here has {name}"))
        } else if !self.platform.fits_library(&subject.settings)
            || name.contains("hf") && !self.platform.fits_half_library()
            || is_long_double && has(Format::Fp128) != self.platform.machine.long_double_is_fp128
        {
            Some(format!(
                "the runtime library's {name} has another calling convention"
            ))
        } else {
            None
        }
    }
}

/// For those among `indices` that are not known to be wrong.
fn give_up(verdicts: &mut [Verdict], indices: impl IntoIterator<Item = usize>, reason: &str) {
    for index in indices.into_iter().take_while({
        let count = verdicts.len();
        move |&index| index < count
    }) {
        if let Verdict::Right(_) = verdicts[index] {
            verdicts[index] = Verdict::NotRun(reason.to_owned());
        }
    }
}

/// One trial of the subject with this index.
#[derive(Clone, Copy)]
struct Task<'a> {
    index: usize,
    subject: &'a Subject,
    spot: Spot,
    caller: u64,
}

struct Program<'a> {
    runner: Runner<'a>,
    linked: &'a Linked,
    registers: Datum,
}

struct Script<'a> {
    layout: &'a Layout,
    bytes: Vec<u8>,
}

impl Script<'_> {
    fn command(&mut self, step: Step, address: u64, length: u64) {
        for word in [step as u32, address as u32, length as u32, 0] {
            self.bytes.extend(if self.layout.is_big_endian {
                word.to_be_bytes()
            } else {
                word.to_le_bytes()
            });
        }
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.command(Step::Write, address, bytes.len() as u64);
        self.bytes.extend(bytes);
        self.bytes
            .resize(self.bytes.len().next_multiple_of(PADDING), 0);
    }
}

impl Datum {
    /// That of a lane. Each is whole bytes.
    pub(crate) fn lane_type(&self) -> &Type {
        self.ty.member(0).unwrap_or(&self.ty)
    }
}

impl Program<'_> {
    fn address(&self, subject: &Subject, object: Object) -> Option<u64> {
        match object {
            Object::Arena => Some(0),
            _ => self
                .linked
                .addresses
                .get(&**subject.symbol(object)?)
                .copied(),
        }
    }

    fn locate(&self, subject: &Subject, place: Place) -> u64 {
        self.address(subject, place.object)
            .unwrap_or(0)
            .wrapping_add_signed(place.offset)
    }

    fn layout(&self) -> &Layout {
        &self.runner.platform.layout
    }

    fn size(&self, datum: &Datum) -> usize {
        datum.lanes.len() * self.layout().width(datum.lane_type()) as usize / 8
    }

    fn checks<'a>(&'a self, task: Task<'a>) -> impl Iterator<Item = (&'a Role, &'a Datum)> {
        let own = task
            .subject
            .plan(task.spot)
            .checks
            .iter()
            .map(|(role, datum)| (role, datum));
        own.chain([(&Role::Registers, &self.registers)])
    }

    fn encoded(&self, subject: &Subject, datum: &Datum) -> Vec<u8> {
        let (width, mut bytes) = (
            self.layout().width(datum.lane_type()),
            Vec::with_capacity(self.size(datum)),
        );
        for lane in &datum.lanes {
            let start = bytes.len();
            match lane {
                Lane::Bits(bits) if width == 8 => bytes.push(bits.low_u128() as u8),
                _ => {
                    let lane = lane.resolved(width, &|object| self.address(subject, object));
                    bytes.extend(lane.known().unwrap_or(&Int::zero(width)).to_le_bytes());
                }
            }
            if self.layout().is_big_endian {
                bytes[start..].reverse();
            }
        }
        bytes
    }

    /// What stays for all the trials of a subject. One that changes a register gets no more.
    fn begin(&self, script: &mut Script<'_>, subject: &Subject, registers: &[u8]) {
        let address = self
            .linked
            .addresses
            .get(&*subject.name)
            .copied()
            .unwrap_or(0);
        let function = Datum {
            place: crate::plan::absolute(at::FUNCTION),
            ty: Type::POINTER,
            lanes: vec![Int::new(self.layout().pointer_width(), address).into()],
        };
        script.write(at::FUNCTION, &self.encoded(subject, &function));
        script.write(self.locate(subject, self.registers.place), registers);
    }

    fn add(&self, script: &mut Script<'_>, task: Task<'_>) {
        let subject = task.subject;
        for datum in &subject.plan(task.spot).writes {
            script.write(
                self.locate(subject, datum.place),
                &self.encoded(subject, datum),
            );
        }
        script.command(Step::Run, task.caller, 0);
        for (_, datum) in self.checks(task) {
            script.command(
                Step::Show,
                self.locate(subject, datum.place),
                self.size(datum) as u64,
            );
        }
        script.command(Step::Flush, 0, 0);
    }

    /// After a function that ends the program, it starts again at the next.
    fn work_off(
        &self,
        mut queue: VecDeque<Task<'_>>,
        length: Option<VectorLength>,
        verdicts: &mut [Verdict],
    ) -> Result<(), Error> {
        const GREETING: usize = PADDING;
        let mut deaths = 0;
        while let Some(first) = queue.front() {
            let registers = self.encoded(first.subject, &self.registers);
            let mut script = Script {
                layout: self.layout(),
                bytes: Vec::new(),
            };
            script.command(Step::Show, at::FUNCTION, GREETING as u64);
            script.command(Step::Flush, 0, 0);
            let mut count = 0;
            while count < queue.len() && script.bytes.len() < MOST_SCRIPT_BYTES {
                if count == 0 || queue[count - 1].index != queue[count].index {
                    self.begin(&mut script, queue[count].subject, &registers);
                }
                self.add(&mut script, queue[count]);
                count += 1;
            }
            script.command(Step::End, 0, 0);
            let finished = self.start(&script.bytes, length)?;
            let Some(mut output) = finished.stdout.get(GREETING..) else {
                return unrunnable(format_args!(
                    "the program does not start: {}",
                    finished.complaint()
                ));
            };
            for done in 0..count {
                let Some(task) = queue.pop_front() else { break };
                let size = self
                    .checks(task)
                    .map(|(_, datum)| self.size(datum).next_multiple_of(PADDING))
                    .sum();
                if let Some(shown) = output.split_off(..size) {
                    self.compare(task, shown, &registers, &mut verdicts[task.index]);
                    continue;
                }
                // The time was that of all the trials before it too.
                if finished.ending == Ending::TimedOut && done > 0 {
                    queue.push_front(task);
                } else {
                    deaths += 1;
                    self.note_death(task, &finished, &mut verdicts[task.index]);
                }
                break;
            }
            if deaths >= MOST_DEATHS {
                give_up(
                    verdicts,
                    queue.iter().map(|task| task.index),
                    "too many others in its batch end the program",
                );
            }
            queue.retain(|task| matches!(verdicts[task.index], Verdict::Right(_)));
        }
        Ok(())
    }

    fn note_death(&self, task: Task<'_>, finished: &Finished, verdict: &mut Verdict) {
        let ending = finished.ending;
        let symptom = if ending == Ending::TimedOut {
            Symptom::Hang
        } else {
            Symptom::Crash
        };
        let mismatch = Mismatch {
            symptom,
            spot: task.spot,
            values: Err(ending),
            link: self.linked.options.clone(),
        };
        if let Verdict::Right(_) = verdict {
            let is_of_emulator = [
                "ssertion",
                "QEMU internal",
                "should not be reached",
                "qemu: fatal",
            ]
            .iter()
            .any(|words| finished.stderr.contains(words));
            *verdict = match ending {
                _ if is_of_emulator => {
                    Verdict::NotRun(format!("QEMU fails on it: {}", finished.complaint()))
                }
                Ending::Signal(SIGILL) | Ending::Exit(SIGILL_OF_BOARD) => {
                    Verdict::NotRun("the machine lacks one of its instructions".to_owned())
                }
                _ => Verdict::Wrong(mismatch.into()),
            };
        }
    }

    fn compare(&self, task: Task<'_>, mut shown: &[u8], registers: &[u8], verdict: &mut Verdict) {
        let Verdict::Right(observations) = verdict else {
            return;
        };
        for (check, (role, datum)) in self.checks(task).enumerate() {
            let (ty, bytes) = (
                datum.lane_type(),
                shown.split_off(..self.size(datum)).unwrap_or_default(),
            );
            shown = shown
                .get(bytes.len().next_multiple_of(PADDING) - bytes.len()..)
                .unwrap_or_default();
            if *role == Role::Registers && bytes == registers {
                continue;
            }
            let width = self.layout().width(ty);
            for (lane, (expected, bytes)) in datum
                .lanes
                .iter()
                .zip(bytes.chunks(width as usize / 8))
                .enumerate()
            {
                if matches!((expected, bytes), (Lane::Bits(bits), [byte]) if bits.low_u128() == u128::from(*byte))
                {
                    continue;
                }
                let (spot, mut value) = (
                    Spot {
                        check,
                        lane,
                        ..task.spot
                    },
                    Int::from_le_bytes(width, bytes),
                );
                if self.layout().is_big_endian {
                    value = value.byte_swapped();
                }
                if *expected == Lane::Opaque {
                    let nan = ty.format().filter(|format| format.is(&value, Class::NAN));
                    observations.push(Observation {
                        spot,
                        value: nan.map_or(value, Format::quiet_nan),
                    });
                } else if !eval::Lane::admits(expected, &value, &|object| {
                    self.address(task.subject, object)
                }) {
                    let (values, link) =
                        (Ok((expected.clone(), value)), self.linked.options.clone());
                    return *verdict = Verdict::Wrong(
                        Mismatch {
                            symptom: role.symptom(),
                            spot,
                            values,
                            link,
                        }
                        .into(),
                    );
                }
            }
        }
    }

    fn start(&self, script: &[u8], length: Option<VectorLength>) -> Result<Finished, Error> {
        let (
            Runner {
                compiler, platform, ..
            },
            program,
        ) = (self.runner, &self.linked.path);
        let mut command = platform.command(compiler.llvm, program, length);
        let folder = program.parent().unwrap_or(program);
        // A board has no standard input, and asks QEMU for this file.
        let is_board = platform.machine.is_board;
        if is_board {
            std::fs::write(folder.join("script"), script)?;
        }
        let confinement = Confinement::default().reading(folder).running_code();
        Ok(process::run(
            command.current_dir(folder),
            if is_board { &[] } else { script },
            Limits::of_cpu(RUN_TIME),
            &confinement,
        )?)
    }
}
