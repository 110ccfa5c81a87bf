//! Which functions are a pass's own.
//!
//! Each pass has a function that registers it, and names its argument and its constructor. From there,
//! calls and tables of virtual methods lead to all its code. Its own is what lies beside that function,
//! as the code of one source file does, and what nothing else calls. That needs one symbol, so it also
//! finds the passes of back ends in a stripped library.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use iced_x86::Instruction;

use super::{Binary, decoded, extents, reads_memory};

const REGISTER_PASS: &str = "_ZN4llvm12PassRegistry12registerPassE";
/// What more passes reach than this is of none.
const MOST_OWNERS: usize = 4;
/// A pass's file has ended after so many functions in a row that it does not reach.
const LONGEST_GAP: usize = 30;
/// It is registered as a pass, and makes all the others.
const PIPELINE: &str = "targetpassconfig";
const POINTER: u64 = 8;
/// The words of a table of virtual methods before the first of them.
const TABLE_HEADER: u64 = 2;

struct Graph<'a> {
    binary: &'a Binary<'a>,
    starts: &'a [u64],
    pointers: HashMap<u64, u64>,
}

impl Graph<'_> {
    fn pointer_at(&self, address: u64) -> Option<u64> {
        let in_file = || Some(*self.binary.bytes_at(address)?.first_chunk()?);
        let relocated = self.pointers.get(&address).copied();
        relocated.or_else(|| in_file().map(u64::from_le_bytes))
    }

    fn function_at(&self, address: u64) -> Option<usize> {
        self.starts.binary_search(&address).ok()
    }

    /// The address that an operand stands for, past the tables of the dynamic linker.
    fn meant_by(&self, instruction: &Instruction, operand: u32) -> Option<u64> {
        let address = self.binary.address_in(instruction, operand)?;
        if reads_memory(instruction, operand) {
            return self.pointer_at(address);
        }
        if self.binary.text.contains(&address) || instruction.near_branch_target() == 0 {
            return Some(address);
        }
        let mut stub = decoded(self.binary.bytes_at(address)?, address).take(2);
        self.pointer_at(stub.find_map(|jump| self.binary.address_in(&jump, 0))?)
    }

    /// The function at `address`, or else those in the table there.
    fn functions_from(&self, address: u64) -> Vec<usize> {
        if self.binary.text.contains(&address) {
            return Vec::from_iter(self.function_at(address));
        }
        let entry =
            |index| self.function_at(self.pointer_at(address.checked_add(index * POINTER)?)?);
        let first = (0..=TABLE_HEADER).find(|&index| entry(index).is_some());
        first.map_or(Vec::new(), |first| (first..).map_while(entry).collect())
    }

    fn addresses_in(&self, function: std::ops::Range<u64>) -> impl Iterator<Item = u64> {
        let instructions = self.binary.instructions(function.clone());
        let all = instructions.flat_map(move |instruction| {
            (0..instruction.op_count()).filter_map(move |index| self.meant_by(&instruction, index))
        });
        all.filter(move |address| !function.contains(address))
    }
}

impl Binary<'_> {
    /// The indices in `starts` of the functions of each pass, by its argument.
    pub(super) fn passes(
        &self,
        starts: &[u64],
        names: &HashMap<u64, String>,
    ) -> BTreeMap<String, Vec<usize>> {
        let graph = Graph {
            binary: self,
            starts,
            pointers: self.relocated_pointers(),
        };
        let mut named = names.iter();
        let registry = named.find(|(_, name)| name.starts_with(REGISTER_PASS));
        let Some(registry) = registry.and_then(|(&address, _)| graph.function_at(address)) else {
            return BTreeMap::new();
        };
        let (mut edges, mut arguments) = (Vec::new(), BTreeMap::new());
        for (index, function) in extents(starts, self.text.end).enumerate() {
            let mut addresses = Vec::from_iter(graph.addresses_in(function));
            addresses.sort_unstable();
            addresses.dedup();
            let reached = addresses.iter().flat_map(|&one| graph.functions_from(one));
            if edges.push_mut(Vec::from_iter(reached)).contains(&registry) {
                // The other string describes the pass.
                let strings = addresses.iter().filter_map(|&one| self.string_at(one));
                let is_prose =
                    |text: &&str| (text.contains(' '), text.contains(char::is_uppercase));
                arguments.extend(strings.min_by_key(is_prose).map(|name| (index, name)));
            }
        }
        owned(&edges, &arguments)
    }
}

/// `arguments` has the functions that register a pass.
fn owned(edges: &[Vec<usize>], arguments: &BTreeMap<usize, &str>) -> BTreeMap<String, Vec<usize>> {
    let mut owners: Vec<Vec<&str>> = vec![Vec::new(); edges.len()];
    for (&seed, &pass) in arguments.iter().filter(|(_, pass)| **pass != PIPELINE) {
        let mut open = edges[seed].clone();
        while let Some(function) = open.pop() {
            let known = &mut owners[function];
            let is_settled = known.len() > MOST_OWNERS || known.contains(&pass);
            if !is_settled && !arguments.contains_key(&function) {
                known.push(pass);
                open.extend(&edges[function]);
            }
        }
    }
    let mut reached = BTreeMap::<&str, BTreeSet<usize>>::new();
    let mut callers = vec![Vec::new(); edges.len()];
    for (function, owners) in owners.iter().enumerate() {
        for &pass in owners.iter().filter(|_| owners.len() <= MOST_OWNERS) {
            reached.entry(pass).or_default().insert(function);
        }
        edges[function]
            .iter()
            .for_each(|&callee| callers[callee].push(function));
    }
    let own = |(&seed, &pass): (&usize, &&str)| {
        let mut own = reached.remove(pass)?;
        let file = run_from(seed, own.range(..seed).rev())..=run_from(seed, own.range(seed..));
        let mut open = Vec::from_iter(own.iter().copied());
        while let Some(function) = open.pop() {
            let is_private = callers[function].iter().all(|caller| own.contains(caller));
            if !is_private && !file.contains(&function) && own.remove(&function) {
                open.extend(&edges[function]);
            }
        }
        Some((pass.to_owned(), Vec::from_iter(own)))
    };
    arguments.iter().filter_map(own).collect()
}

/// The last of `functions` that no long gap parts from `start`.
fn run_from<'a>(start: usize, mut functions: impl Iterator<Item = &'a usize>) -> usize {
    let last = functions.try_fold(start, |last, &next| {
        match last.abs_diff(next) <= LONGEST_GAP {
            true => Ok(next),
            false => Err(last),
        }
    });
    last.unwrap_or_else(|last| last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_has_its_file_and_its_private_helpers() {
        let mut edges = vec![Vec::new(); 400];
        // 100 registers the pass, which runs in 102. 300 is another's, and 50 the entry of the new manager.
        (edges[100], edges[102], edges[50]) = (vec![102], vec![103, 200, 250], vec![102]);
        (edges[200], edges[250], edges[300]) = (vec![201], vec![251], vec![250]);
        let passes = owned(&edges, &BTreeMap::from([(100, "mine")]));
        assert_eq!(passes["mine"], [102, 103, 200, 201]);
    }
}
