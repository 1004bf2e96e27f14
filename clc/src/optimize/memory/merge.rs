//! Merges a block's neighbouring accesses into wider ones, since a fetch of four words takes no
//! longer than a fetch of one. It also drops stores that are overwritten before anything reads them.
//!
//! First the accesses are gathered into groups with one base, within which loads may move up and
//! stores down. Then each group is cut into chunks that one instruction can cover.

use rustc_hash::FxHashMap;
use sim_isa::AluOp::{And, Or, Shl};
use sim_isa::Width;
use smallvec::smallvec;

use super::forward::has_repeated_address;
use crate::ir::{Access, BlockId, Instruction, InstructionId, Operation, Space, Values};
use crate::optimize::algebra::Field;
use crate::optimize::analysis::alias::{Location, Provenance, synchronises};
use crate::optimize::analysis::facts::low_mask;
use crate::optimize::emitter::Emitter;
use crate::optimize::job::Job;
use crate::optimize::rewrite::rewrite;

/// The most accesses from a group's first member to its last.
const MAX_DISTANCE: usize = 128;
const MAX_BYTES: u32 = Width::B128.bytes();

#[derive(Debug, Clone, Copy)]
struct Member {
    id: InstructionId,
    /// Its place among the accesses of its block.
    index: usize,
    location: Location,
    is_store: bool,
}

/// Accesses that become one.
struct Chunk {
    /// By rising offset.
    members: Vec<Member>,
    width: Width,
    /// The words loaded, once they are.
    loaded: Option<Values>,
}

enum Fate {
    /// It is the first of this group, which has not been cut up yet.
    Leads(Vec<Member>),
    InChunk(usize),
    Overwritten,
}

pub fn neighbours(job: &mut Job) -> bool {
    // Not both at once: a load on its way up could cross a store on its way down unnoticed.
    has_repeated_address(&job.function) && merge(job, false) | merge(job, true)
}

/// Merges either the loads or the stores.
fn merge(job: &mut Job, stores: bool) -> bool {
    let provenance = Provenance::new(job);
    let groups = job.cfg.order().iter().flat_map(|&block| gather(job, &provenance, block));
    let fates = groups
        .filter(|it| it.len() > 1 && it[0].is_store == stores)
        .map(|it| (it[0].id, Fate::Leads(it)))
        .collect();
    let mut merger = Merger { fates, chunks: Vec::new() };
    !merger.fates.is_empty() && rewrite(job, |e, instruction| merger.visit(e, instruction))
}

/// The groups of `block`, each in program order.
fn gather(job: &Job, provenance: &Provenance, block: BlockId) -> Vec<Vec<Member>> {
    let (mut groups, mut history) = (Vec::<Vec<Member>>::new(), Vec::new());
    let mut open = FxHashMap::<_, usize>::default();
    for &id in &job.function.blocks[block].instructions {
        let instruction = &job.function.instructions[id];
        if synchronises(instruction.operation)
            || instruction.operation.access().is_some_and(|it| it.volatile)
        {
            open = FxHashMap::default();
        } else if let Some(location) = provenance.location(instruction) {
            let is_store = matches!(instruction.operation, Operation::Store(_));
            let member = Member { id, index: history.len(), location, is_store };
            let key = (location.space, location.base, is_store);
            match open.get(&key).filter(|&&group| may_join(job, &groups[group], &member, &history))
            {
                Some(&group) => groups[group].push(member),
                None => {
                    open.insert(key, groups.len());
                    groups.push(vec![member]);
                }
            }
            history.push(member);
        }
    }
    groups
}

fn may_join(job: &Job, group: &[Member], new: &Member, history: &[Member]) -> bool {
    let overlap = |a: &Member, b: &Member| a.location.may_overlap(&b.location, &job.context);
    if new.index - group[0].index > MAX_DISTANCE {
        false
    } else if new.is_store {
        let passed = &history[group[group.len() - 1].index + 1..];
        group.iter().all(|member| {
            (member.location == new.location || !overlap(member, new))
                && !passed.iter().any(|other| overlap(member, other))
        })
    } else {
        !history[group[0].index..].iter().any(|other| other.is_store && overlap(other, new))
    }
}

/// How many of `members`, which rise in offset, one access from the first can cover, and its width.
fn widest_chunk(members: &[Member], base_alignment: u32) -> Option<(usize, Width)> {
    let first = members[0];
    let alignment = base_alignment.min(first.location.offset.trailing_zeros());
    let (mut best, mut end, mut all_words) = (None, 0, true);
    for (index, member) in members.iter().enumerate() {
        let (start, bytes) =
            (member.location.offset.wrapping_sub(first.location.offset), member.location.bytes);
        let leaves_gap = start > end && member.is_store;
        if leaves_gap || start > MAX_BYTES - bytes || start % bytes.min(4) != 0 {
            break;
        }
        (end, all_words) = (end.max(start + bytes), all_words && bytes >= 4);
        // The LDS reads single words, so joining words there gains nothing.
        let is_useful = member.is_store || member.location.space != Space::Local || end <= 4;
        let width = match end {
            2 if alignment >= 1 => Some(Width::U16),
            _ if end % 4 == 0 && (all_words || alignment >= 2) => Width::of_words(end as usize / 4),
            _ => None,
        };
        best = width.filter(|_| index > 0 && is_useful).map(|width| (index + 1, width)).or(best);
    }
    best
}

struct Merger {
    fates: FxHashMap<InstructionId, Fate>,
    chunks: Vec<Chunk>,
}

impl Merger {
    fn visit(&mut self, e: &mut Emitter, instruction: &Instruction) -> Option<Values> {
        let access = instruction.operation.access()?;
        match self.fates.remove(&e.visiting)? {
            Fate::Leads(group) => {
                self.cut(group, e.facts(instruction.operands[0]).trailing_zeros());
                self.visit(e, instruction)
            }
            Fate::Overwritten => Some(Values::new()),
            Fate::InChunk(index) => {
                let chunk = &mut self.chunks[index];
                let offset = chunk.members[0].location.offset;
                let wide = Access { width: chunk.width, offset, ..access };
                Some(match instruction.operation {
                    Operation::Store(_) => chunk.store(e, instruction, wide),
                    _ => chunk.load(e, instruction, wide, access),
                })
            }
        }
    }

    fn cut(&mut self, mut group: Vec<Member>, base_alignment: u32) {
        group
            .sort_by_key(|member| (member.location.offset as i32, std::cmp::Reverse(member.index)));
        group.dedup_by(|earlier, later| {
            let is_dead = earlier.is_store && earlier.location == later.location;
            self.fates.extend(is_dead.then_some((earlier.id, Fate::Overwritten)));
            is_dead
        });
        let mut rest = group.as_slice();
        while !rest.is_empty() {
            let Some((count, width)) = widest_chunk(rest, base_alignment) else {
                rest = &rest[1..];
                continue;
            };
            let members = rest[..count].to_vec();
            self.fates.extend(members.iter().map(|it| (it.id, Fate::InChunk(self.chunks.len()))));
            self.chunks.push(Chunk { members, width, loaded: None });
            rest = &rest[count..];
        }
    }
}

impl Chunk {
    /// The first member to be visited loads for all.
    fn load(
        &mut self,
        e: &mut Emitter,
        instruction: &Instruction,
        wide: Access,
        own: Access,
    ) -> Values {
        let load =
            || e.emit(Operation::Load(wide), instruction.operands.clone(), wide.width.words());
        let start = own.offset.wrapping_sub(wide.offset);
        let words =
            &self.loaded.get_or_insert_with(load)[start as usize / 4..][..own.width.words()];
        match 8 * own.width.bytes() {
            32.. => words.into(),
            width => smallvec![
                Field { source: words[0], offset: 8 * (start % 4), width, signed: false }.emit(e)
            ],
        }
    }

    /// The last member to be visited stores for all.
    fn store(&self, e: &mut Emitter, instruction: &Instruction, wide: Access) -> Values {
        if self
            .members
            .iter()
            .max_by_key(|member| member.index)
            .is_none_or(|last| last.id != e.visiting)
        {
            return Values::new();
        }
        let mut operands: Values = smallvec![instruction.operands[0]];
        for member in &self.members {
            let data = Values::from_slice(&e.function.instructions[member.id].operands[1..]);
            if member.location.bytes >= 4 {
                operands.extend(data);
                continue;
            }
            let shift = 8 * (member.location.offset.wrapping_sub(wide.offset) % 4);
            let part = e.immediate(And, data[0], low_mask(8 * member.location.bytes));
            let part = e.immediate(Shl, part, shift);
            match operands.last_mut() {
                Some(word) if shift > 0 => *word = e.alu(Or, [*word, part]),
                _ => operands.push(part),
            }
        }
        e.emit(Operation::Store(wide), operands, 0)
    }
}
