//! Says in plain words what bounds a kernel, at which line, and what usually helps.
//!
//! The largest group of causes picks the kind of bound. Within it, the rules go from the most
//! specific fault to the plain limit of the hardware.

use serde::{Deserialize, Serialize};
use sim_core::{Cause, CyclesByCause, Occupancy, OccupancyLimit};
use sim_host::RunRecord;
use sim_isa::Kernel;

use crate::metrics::{
    ACTIVE_LANES, DRAM_RATE, DRAM_SHARE, LINES_PER_REQUEST, PACKING, ROW_HITS, dram_bytes,
};
use crate::subject::{Line, Subject, limit_label, lines};
use crate::units::{bytes, counted, percent, ratio, rounded, share};

/// What holds a kernel back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Bound {
    LaunchSize,
    Dispatch,
    LdsConflicts,
    LdsRate,
    PartialWavefronts,
    Divergence,
    Packing,
    Arithmetic,
    Scratch,
    CompletePath,
    Uncoalesced,
    ChannelConflicts,
    UncachedReads,
    Bandwidth,
    RowMisses,
    WriteRate,
    FetchRate,
    Occupancy,
    MemoryLatency,
    Barriers,
    ControlFlow,
    ClauseCache,
}

/// What bounds a kernel, and what to try.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub bound: Bound,
    /// The line most to blame, if one is.
    pub line: Option<u32>,
    pub finding: String,
    pub advice: String,
}

const MEMORY: &[Cause] = &[Cause::Fetch, Cause::Store];
const EMPTY: &[Cause] = &[Cause::Idle, Cause::Launch];

/// A share of the cycles, in percent, that is worth a user's time even if it is not the largest.
const NOTABLE: f64 = 25.0;
/// A unit that is this busy, in percent, is the bound.
const SATURATED: f64 = 70.0;

const PAD_ROWS: &str = "Avoid strides that are large powers of two: pad each row by 256 bytes.";

struct Evidence<'a> {
    subject: Subject<'a>,
    kernel: &'a Kernel,
    occupancy: &'a Occupancy,
    causes: &'a CyclesByCause,
    lines: Vec<Line<'a>>,
    group_size: u32,
    groups: u64,
}

/// The verdict on a kernel that was timed.
pub(crate) fn verdict(record: &RunRecord, kernel: usize) -> Option<Verdict> {
    let subject = Subject::kernel(record, kernel);
    let (range, (code, occupancy)) = (record.kernels[kernel].range, subject.code?);
    let evidence = Evidence {
        subject,
        kernel: code,
        occupancy,
        causes: &subject.timing?.cycles_by_cause,
        lines: lines(record, kernel),
        group_size: range.local.iter().product(),
        groups: range.groups().iter().map(|&groups| u64::from(groups)).product(),
    };
    evidence.judge()
}

fn cycles_of(cycles: &CyclesByCause, causes: &[Cause]) -> u64 {
    causes.iter().map(|&cause| cycles[cause]).sum()
}

fn found(
    bound: Bound,
    line: Option<&Line>,
    finding: String,
    advice: impl Into<String>,
) -> Option<Verdict> {
    Some(Verdict { bound, line: line.map(|line| line.number), finding, advice: advice.into() })
}

impl Evidence<'_> {
    fn judge(&self) -> Option<Verdict> {
        type Rule<'a> = fn(&Evidence<'a>) -> Option<Verdict>;
        let kinds: [(&[Cause], Rule); 7] = [
            (EMPTY, Self::empty_card),
            (&[Cause::ClauseCache], Self::clause_cache),
            (&[Cause::AluLatency, Cause::ClauseSwitch], Self::issue_gaps),
            (&[Cause::Barrier], Self::barriers),
            (MEMORY, Self::memory),
            (&[Cause::LdsConflict], Self::lds_conflicts),
            (&[Cause::Alu], Self::arithmetic),
        ];
        if self.share(&[Cause::LdsConflict]) >= NOTABLE {
            return self.lds_conflicts();
        }
        // Wavefronts that have sent their stores leave, or wait at a barrier for those that have not.
        let alu = self.while_running(self.share(&[Cause::Alu]));
        let dram = self.while_running(self.dram_share());
        let waits_too = alu < SATURATED && self.share(MEMORY) >= NOTABLE.max(self.share(EMPTY));
        if dram >= SATURATED && alu < dram || waits_too {
            return self.memory();
        }
        let (_, rule) =
            kinds.into_iter().max_by_key(|(causes, _)| cycles_of(self.causes, causes))?;
        rule(self)
    }

    fn share(&self, causes: &[Cause]) -> f64 {
        self.subject.share_of_time(cycles_of(self.causes, causes)).unwrap_or_default()
    }

    /// A share of all cycles, as a share of those after the launch's set-up.
    fn while_running(&self, share: f64) -> f64 {
        100.0 * share / (100.0 - self.share(&[Cause::Launch])).max(1.0)
    }

    fn dram_share(&self) -> f64 {
        DRAM_SHARE.of(&self.subject).unwrap_or_default()
    }

    fn worst(&self, blame: impl Fn(&Line) -> u64) -> Option<&Line<'_>> {
        self.lines.iter().rev().max_by_key(|line| blame(line)).filter(|line| blame(line) > 0)
    }

    fn worst_for(&self, causes: &[Cause]) -> Option<&Line<'_>> {
        self.worst(|line| cycles_of(&line.profile.cycles_by_cause, causes))
    }

    /// The share of all cycles that `line` spends on `causes`.
    fn cost(&self, line: &Line, causes: &[Cause]) -> String {
        let cycles = cycles_of(&line.profile.cycles_by_cause, causes);
        percent(self.subject.share_of_time(cycles).unwrap_or_default())
    }

    fn empty_card(&self) -> Option<Verdict> {
        let (config, empty) = (self.subject.config, percent(self.share(EMPTY)));
        let units = u64::from(config.gpu.compute_units);
        let slots = units * u64::from(self.occupancy.groups_per_unit);
        if self.groups > 4 * slots && self.causes.idle > self.causes.launch {
            let finding = format!(
                "Work-groups end faster than new ones start, so units stand empty in {empty} of the cycles."
            );
            return found(
                Bound::Dispatch,
                None,
                finding,
                "Give each work-item more to do, in fewer work-items.",
            );
        }
        let finding = format!(
            "The launch is too small: with {} for {}, {empty} of the cycles are set-up or idle.",
            counted(self.groups, "work-group"),
            counted(units, "compute unit"),
        );
        found(
            Bound::LaunchSize,
            None,
            finding,
            "Launch more work-groups at once, or merge short launches into one.",
        )
    }

    fn lds_conflicts(&self) -> Option<Verdict> {
        let line = self.worst_for(&[Cause::LdsConflict])?;
        let (config, counters) = (self.subject.config, &line.profile.counters);
        let window = config.lds.conflict_window_lanes.min(config.compute_unit.wavefront_size);
        let windows = config.compute_unit.wavefront_size / window;
        let stall = ratio(
            line.profile.cycles_by_cause.lds_conflict,
            counters.lds_reads + counters.lds_writes,
        )?;
        let ways = (stall + f64::from(config.cycles_per_bundle())) / f64::from(windows);
        // An instruction can read two words.
        if ways <= 2.2 * f64::from(window.div_ceil(config.lds.banks)) {
            let finding = format!(
                "The LDS is the bound: {} waits for its banks in {} of the cycles, with mild conflicts at most.",
                line.place(),
                self.cost(line, &[Cause::LdsConflict]),
            );
            let advice = "Keep values that are used again in registers, and read neighbouring words in neighbouring work-items.";
            return found(Bound::LdsRate, Some(line), finding, advice);
        }
        let finding = format!(
            "{} has LDS bank conflicts, about {ways:.0}-way, that take {} of the cycles.",
            line.place(),
            self.cost(line, &[Cause::LdsConflict]),
        );
        let advice = format!(
            "Spread neighbouring work-items over the {} banks: pad each row of the local array by one word.",
            config.lds.banks
        );
        found(Bound::LdsConflicts, Some(line), finding, advice)
    }

    fn arithmetic(&self) -> Option<Verdict> {
        let line = self.worst_for(&[Cause::Alu])?;
        let (busy, place) = (percent(self.share(&[Cause::Alu])), line.place());
        let (active, packing) = (ACTIVE_LANES.of(&self.subject)?, PACKING.of(&self.subject)?);
        let lanes = self.subject.config.compute_unit.wavefront_size;
        let filled =
            f64::from(self.group_size) / f64::from(self.group_size.next_multiple_of(lanes));
        if filled <= 0.8 {
            let finding = format!(
                "The ALU is {busy} busy, but groups of {} leave {} of each wavefront's lanes empty.",
                self.group_size,
                percent(100.0 - 100.0 * filled),
            );
            return found(
                Bound::PartialWavefronts,
                None,
                finding,
                format!("Make the group size a multiple of {lanes}."),
            );
        }
        if active < 70.0 {
            let idle = |it: &Line| {
                (it.profile.counters.alu_bundles * u64::from(lanes))
                    .saturating_sub(it.profile.counters.alu_active_lanes)
            };
            let line = self.worst(idle)?;
            let finding = format!(
                "The ALU is {busy} busy, but branches diverge: only {} of the work-items are active at {}.",
                ACTIVE_LANES.show(&line.subject),
                line.place(),
            );
            let advice = format!(
                "A wavefront runs every path that one of its {lanes} work-items takes: let neighbours take the same."
            );
            return found(Bound::Divergence, Some(line), finding, advice);
        }
        if packing < 50.0 {
            let finding = format!(
                "The ALU is {busy} busy, but its bundles are only {} full; {place} takes most of them.",
                percent(packing)
            );
            let advice = "Give each work-item independent operations: use vector types, or work on several elements at once.";
            return found(Bound::Packing, Some(line), finding, advice);
        }
        let finding = format!(
            "Arithmetic is the bound: the ALU is {busy} busy with bundles {} full, most of all at {place}.",
            percent(packing)
        );
        let advice = "Only fewer operations help: try mad, mul24, native_ functions or -cl-fast-relaxed-math.";
        found(Bound::Arithmetic, Some(line), finding, advice)
    }

    fn memory(&self) -> Option<Verdict> {
        let rules = [
            Self::scratch,
            Self::complete_path,
            Self::channel_conflicts,
            Self::write_rate,
            Self::uncoalesced,
            Self::uncached_reads,
            Self::bandwidth,
            Self::fetch_rate,
            Self::low_occupancy,
            Self::crowded_writes,
            Self::row_misses,
        ];
        rules.iter().find_map(|rule| rule(self)).or_else(|| {
            let line = self.worst_for(MEMORY)?;
            let finding = format!(
                "Memory latency is the bound: {} waits in {} of the cycles, with DRAM at {} of its peak.",
                line.place(),
                self.cost(line, MEMORY),
                percent(self.dram_share()),
            );
            let advice = "Move more bytes with each access: use float4, or make several reads before using any.";
            found(Bound::MemoryLatency, Some(line), finding, advice)
        })
    }

    fn scratch(&self) -> Option<Verdict> {
        let counters = self.subject.counters;
        let scratch = u64::from(self.kernel.scratch_bytes);
        if scratch == 0
            || scratch * counters.work_items * 4 < counters.bytes_stored
                && self.kernel.spill_bytes == 0
        {
            return None;
        }
        let line = self.worst_for(MEMORY)?;
        let (what, advice) = match self.kernel.spill_bytes {
            0 => (
                "private arrays",
                "Index private arrays with constants, by unrolling, or move them to local memory.",
            ),
            _ => (
                "spilled registers",
                "Keep fewer values alive at once, or require a smaller work-group size.",
            ),
        };
        let finding = format!(
            "Each work-item keeps {} of {what} in DRAM, and {} waits in {} of the cycles.",
            bytes(scratch),
            line.place(),
            self.cost(line, MEMORY),
        );
        found(Bound::Scratch, Some(line), finding, advice)
    }

    fn complete_path(&self) -> Option<Verdict> {
        let counters = self.subject.counters;
        if counters.complete_path_bytes * 5 < counters.bytes_fetched + counters.bytes_stored {
            return None;
        }
        let line = self.worst(|it| {
            it.profile.counters.complete_path_bytes * it.profile.counters.stores.min(1)
        })?;
        let finding = format!(
            "Atomics or writes of less than a word, at {}, send {} through the slow CompletePath.",
            line.place(),
            bytes(counters.complete_path_bytes),
        );
        let advice = "Write whole words, such as uchar4, and gather atomics in local memory first.";
        found(Bound::CompletePath, Some(line), finding, advice)
    }

    fn channel_conflicts(&self) -> Option<Verdict> {
        let channels = &self.subject.timing?.channel_bytes;
        let busiest = ratio(*channels.iter().max()?, channels.iter().sum())?;
        if busiest * (channels.len() as f64) < 1.8
            || self.dram_share() * busiest * (channels.len() as f64) < NOTABLE
        {
            return None;
        }
        let line = self.worst(|it| dram_bytes(&it.profile.counters))?;
        let finding = format!(
            "One of the {} DRAM channels carries {} of the traffic, mostly from {}.",
            channels.len(),
            percent(100.0 * busiest),
            line.place(),
        );
        let period = u64::from(self.subject.config.dram.interleave_bytes) * channels.len() as u64;
        let advice = format!(
            "Avoid strides that are multiples of {}: pad the rows, or let neighbours touch neighbours.",
            bytes(period)
        );
        found(Bound::ChannelConflicts, Some(line), finding, advice)
    }

    fn uncoalesced(&self) -> Option<Verdict> {
        let line_bytes = u64::from(self.subject.config.crossbar.line_bytes);
        let needed = |it: &Line| {
            let counters = &it.profile.counters;
            let requests = counters.fetches + counters.stores;
            (counters.bytes_fetched + counters.bytes_stored).div_ceil(line_bytes).max(requests)
        };
        let line = self.worst(|it| it.profile.counters.lines_touched.saturating_sub(needed(it)))?;
        let counters = &line.profile.counters;
        let excess = counters.lines_touched - needed(line);
        if excess < needed(line) || excess * 3 < self.subject.counters.lines_touched {
            return None;
        }
        let finding = format!(
            "{} is not coalesced: a wavefront touches {} memory lines for each access, where {} would do.",
            line.place(),
            LINES_PER_REQUEST.show(&line.subject),
            rounded(ratio(needed(line), counters.fetches + counters.stores)?),
        );
        let advice = "Let neighbouring work-items touch neighbouring addresses, if need be by way of local memory.";
        found(Bound::Uncoalesced, Some(line), finding, advice)
    }

    /// Several reads for each write are mostly of data that a neighbour reads too.
    fn uncached_reads(&self) -> Option<Verdict> {
        let counters = self.subject.counters;
        let is_mostly_uncached = counters.uncached_lines > counters.l1_hits + counters.l1_misses
            && self.causes.fetch > self.causes.store;
        let readable = self
            .kernel
            .arguments
            .iter()
            .filter(|it| matches!(it.kind, sim_isa::ArgumentKind::Pointer { .. }));
        if !is_mostly_uncached || counters.fetches <= counters.wavefronts * readable.count() as u64
        {
            return None;
        }
        let line = self.worst(|it| it.profile.counters.uncached_lines)?;
        let finding = format!(
            "Reads bypass the caches, most of all at {}: DRAM delivers {} at {} of its peak.",
            line.place(),
            bytes(counters.dram_read_bytes),
            percent(self.dram_share()),
        );
        let advice = "If data is read more than once, declare its pointer `const restrict`, or use an image or local memory.";
        found(Bound::UncachedReads, Some(line), finding, advice)
    }

    fn bandwidth(&self) -> Option<Verdict> {
        let line = self
            .worst(|it| dram_bytes(&it.profile.counters))
            .filter(|_| self.while_running(self.dram_share()) >= SATURATED)?;
        let finding = format!(
            "DRAM bandwidth is the bound, at {} GB/s or {} of the peak; {} moves most.",
            DRAM_RATE.show(&self.subject),
            percent(self.dram_share()),
            line.place(),
        );
        found(
            Bound::Bandwidth,
            Some(line),
            finding,
            "Only fewer bytes help: use smaller types, reuse data, or merge kernels.",
        )
    }

    /// The back ends take so many work-items in a cycle, however little each writes.
    fn write_rate(&self) -> Option<Verdict> {
        let (config, counters) = (self.subject.config, self.subject.counters);
        let lanes = u64::from(config.compute_unit.wavefront_size);
        let items = (counters.stores * lanes).min(counters.fast_path_bytes / 4);
        let rate = u64::from(config.fast_path.items_per_cycle * config.gpu.render_back_ends);
        let busy = share(items, rate * self.subject.cycles()?)?;
        if self.while_running(busy) < SATURATED || counters.fast_path_bytes > items * 4 {
            return None;
        }
        let line = self.worst(|it| it.profile.counters.stores)?;
        let finding = format!(
            "Writes are the bound: the card serves {rate} work-items in a cycle, and at {} each writes only a word.",
            line.place()
        );
        found(
            Bound::WriteRate,
            Some(line),
            finding,
            "Write a float4 or another vector in each work-item.",
        )
    }

    /// Channels that are crowded in turn carry equal shares in the end, but writes queue for them.
    fn crowded_writes(&self) -> Option<Verdict> {
        let stalled = self.subject.share_of_time(self.subject.counters.store_unit_stall_cycles)?;
        if stalled < SATURATED || self.dram_share() > 40.0 || self.causes.store < self.causes.fetch
        {
            return None;
        }
        let line = self.worst_for(&[Cause::Store])?;
        let finding = format!(
            "The writes of {} queue up with DRAM at only {} of its peak: they crowd into one channel at a time.",
            line.place(),
            percent(self.dram_share()),
        );
        found(Bound::ChannelConflicts, Some(line), finding, PAD_ROWS)
    }

    fn row_misses(&self) -> Option<Verdict> {
        let hits = ROW_HITS.of(&self.subject).filter(|&hits| hits < 50.0)?;
        let line = self.worst(|it| it.profile.counters.dram_row_misses)?;
        let finding = format!(
            "Accesses crowd into a few DRAM banks or scatter over rows: only {} find their row open, and {} misses most.",
            percent(hits),
            line.place(),
        );
        found(Bound::RowMisses, Some(line), finding, PAD_ROWS)
    }

    fn fetch_rate(&self) -> Option<Verdict> {
        let busy = self.subject.share_of_time(self.subject.counters.fetch_unit_cycles)?;
        let line = self
            .worst(|it| it.profile.counters.fetches)
            .filter(|_| self.while_running(busy) >= SATURATED)?;
        let finding = format!(
            "The fetch unit is the bound: it is {} busy, most of all with {}.",
            percent(busy),
            line.place()
        );
        let advice = "A fetch of 16 bytes costs it no more than one of 4: read float4, or keep values in registers or local memory.";
        found(Bound::FetchRate, Some(line), finding, advice)
    }

    fn low_occupancy(&self) -> Option<Verdict> {
        let Occupancy { wavefronts_per_unit, max_wavefronts_per_unit, limit, lds_bytes, .. } =
            *self.occupancy;
        if wavefronts_per_unit * 4.0 > f64::from(max_wavefronts_per_unit) {
            return None;
        }
        let advice = match limit {
            OccupancyLimit::LaunchSize => {
                "Launch more work-items, each with less to do.".to_owned()
            }
            OccupancyLimit::Registers => format!(
                "Keep fewer values alive at once: a work-item has {} registers.",
                self.kernel.gprs
            ),
            OccupancyLimit::Lds => format!(
                "Use less than {} of local memory in a group, or larger groups.",
                bytes(lds_bytes.into())
            ),
            OccupancyLimit::WorkGroupSlots => "Use larger work-groups.".to_owned(),
            OccupancyLimit::Stack => "Nest branches and loops less deeply.".to_owned(),
            OccupancyLimit::WavefrontSlots | OccupancyLimit::EngineWavefronts => return None,
        };
        let finding = format!(
            "Occupancy is too low to hide latency: a compute unit holds {} of {max_wavefronts_per_unit} wavefronts, limited by {}.",
            rounded(wavefronts_per_unit),
            limit_label(limit),
        );
        found(Bound::Occupancy, None, finding, advice)
    }

    fn issue_gaps(&self) -> Option<Verdict> {
        self.low_occupancy().or_else(|| {
            let gaps = &[Cause::AluLatency, Cause::ClauseSwitch];
            let line = self.worst_for(gaps)?;
            let finding = format!(
                "Branches and short clauses leave the ALU empty in {} of the cycles, most of all at {}.",
                percent(self.share(gaps)),
                line.place(),
            );
            found(Bound::ControlFlow, Some(line), finding, "Unroll short loops, and write small branches with ?: or select.")
        })
    }

    fn barriers(&self) -> Option<Verdict> {
        let line = self.worst_for(&[Cause::Barrier])?;
        let finding = format!(
            "Wavefronts wait for their group at barriers in {} of the cycles, most of all at {}.",
            percent(self.share(&[Cause::Barrier])),
            line.place(),
        );
        let advice = "Use smaller work-groups, or share the work between barriers more evenly.";
        found(Bound::Barriers, Some(line), finding, advice)
    }

    fn clause_cache(&self) -> Option<Verdict> {
        let waits = percent(self.share(&[Cause::ClauseCache]));
        if self.groups
            <= u64::from(self.subject.config.gpu.compute_units * self.occupancy.groups_per_unit)
        {
            let finding = format!(
                "The launch is so short that loading its code and constants takes {waits} of the cycles."
            );
            return found(Bound::LaunchSize, None, finding, "Launch more work-groups at once.");
        }
        let finding = format!(
            "Code or constants do not fit their caches: wavefronts wait for them in {waits} of the cycles."
        );
        found(
            Bound::ClauseCache,
            self.worst_for(&[Cause::ClauseCache]),
            finding,
            "Unroll less, or use smaller constant tables.",
        )
    }
}
