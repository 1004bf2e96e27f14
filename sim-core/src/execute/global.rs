//! Runs a fetch or store clause, and its accesses to buffers.

use sim_isa::{Path, Resource};

use super::executor::Executor;
use super::instruction::Instruction;
use super::pattern::{Probe, Purpose};
use super::port::{Port, deliver};
use super::route::Route;
use super::wavefront::Wavefront;
use crate::decode::{Addressing, MemoryOp, Place};
use crate::lanes::{Mask, Row, lanes_where, set_bits};
use crate::launch::{Binding, BoundLaunch};
use crate::result::StrayMemory;
use crate::simd::dispatch;

/// How far from a buffer a stray access can be and still be laid at its door.
const NEARBY_BYTES: i64 = 1 << 19;

impl Executor {
    #[inline(never)]
    pub fn run_memory(
        &mut self,
        launch: &BoundLaunch,
        wavefront: &mut Wavefront,
        ops: &[MemoryOp],
        port: &mut Port<'_>,
    ) {
        self.router.begin_clause();
        for op in ops {
            match op.place {
                Place::Global { at, resource, path } => {
                    let instruction = Instruction { launch, wavefront, op };
                    dispatch!(self.level, _ => self.run_global(instruction, at, resource, path, port));
                }
                Place::Scratch { at } => self.run_scratch(launch, wavefront, op, at, port),
                Place::Image(image) => {
                    self.run_image(Instruction { launch, wavefront, op }, &image, port)
                }
            }
        }
    }

    #[inline(always)]
    fn run_global(
        &mut self,
        instruction: Instruction<'_>,
        at: Addressing,
        resource: Option<Resource>,
        path: Path,
        port: &mut Port<'_>,
    ) {
        let Instruction { launch, wavefront, op } = instruction;
        let (route, bytes) = (Route::new(path, &op.transfer, at.width), at.width.bytes());
        let purpose = if self.is_timed { Purpose::Lines(route.taker()) } else { Purpose::Untimed };
        let addresses = &self.rows[at.address.at(wavefront.base)];
        let probe = Probe { addresses, offset: at.offset, mask: wavefront.active, bytes, purpose };
        let found = self.patterns.find(0, probe);
        self.count(instruction, bytes);
        self.route(instruction, found, 0, route, bytes, port);

        let shape = &self.patterns.get(found).shape;
        let start = |binding: &Binding| i64::from(found.base) - i64::from(binding.address);
        let holds_all = |binding: &&Binding| shape.fits(start(binding), binding.range.bytes);
        let binding = match resource {
            Some(resource) => launch.binding(resource).filter(holds_all),
            None => launch.bindings().map(|(_, binding)| binding).find(holds_all),
        };
        match binding {
            Some(binding) => {
                let access =
                    instruction.access(binding, found.base.wrapping_sub(binding.address), at.width);
                port.perform(
                    access,
                    shape,
                    route == Route::Cached,
                    instruction.data(),
                    &mut self.rows,
                );
            }
            None => self.run_divided(instruction, at, resource, route, port),
        }
    }

    /// An access whose lanes do not all lie in one buffer.
    #[cold]
    #[inline(never)]
    fn run_divided(
        &mut self,
        instruction: Instruction<'_>,
        at: Addressing,
        resource: Option<Resource>,
        route: Route,
        port: &mut Port<'_>,
    ) {
        let Instruction { launch, wavefront, .. } = instruction;
        let addresses = Row::from_fn(|lane| {
            self.rows[at.address.at(wavefront.base)][lane].wrapping_add(at.offset)
        });
        let bytes = at.width.bytes();
        let mut left = wavefront.active;
        for (_, binding) in
            launch.bindings().filter(|&(it, _)| resource.is_none_or(|wanted| wanted == it))
        {
            let mask = lanes_where(left, |lane| {
                let offset = addresses[lane].wrapping_sub(binding.address);
                offset as usize + bytes as usize <= binding.range.bytes
            });
            if mask != 0 {
                let probe = Probe {
                    addresses: &addresses,
                    offset: 0,
                    mask,
                    bytes,
                    purpose: Purpose::Untimed,
                };
                let found = self.patterns.find(0, probe);
                let access =
                    instruction.access(binding, found.base.wrapping_sub(binding.address), at.width);
                let shape = &self.patterns.get(found).shape;
                port.perform(
                    access,
                    shape,
                    route == Route::Cached,
                    instruction.data(),
                    &mut self.rows,
                );
                left &= !mask;
            }
        }
        deliver(&[Row::ZERO; 4], instruction.destination(), left, &mut self.rows);
        self.report_unmapped(instruction, &addresses, left, resource, bytes);
    }

    fn report_unmapped(
        &mut self,
        instruction: Instruction<'_>,
        addresses: &Row,
        lanes: Mask,
        resource: Option<Resource>,
        bytes: u32,
    ) {
        let Instruction { launch, wavefront, .. } = instruction;
        for lane in set_bits(lanes) {
            let offset_in =
                |binding: &Binding| i64::from(addresses[lane].wrapping_sub(binding.address) as i32);
            let distance = |binding: &Binding| {
                (-offset_in(binding)).max(offset_in(binding) - binding.range.bytes as i64)
            };
            let nearest = || {
                let nearby =
                    launch.bindings().filter(|(_, binding)| distance(binding) < NEARBY_BYTES);
                nearby.min_by_key(|(_, binding)| distance(binding)).map(|(resource, _)| resource)
            };
            let meant = resource.or_else(nearest);
            let binding = meant.and_then(|resource| launch.binding(resource));
            let memory = meant.map_or(StrayMemory::Unmapped, StrayMemory::Global);
            let stray =
                instruction.stray(1 << lane, memory, binding.map_or(0, |it| it.range.bytes), bytes);
            self.report_stray(launch, wavefront, stray, |_| {
                binding.map_or(addresses[lane].into(), offset_in)
            });
        }
    }
}
