//! Copies regions of blocks within a function, and then restores SSA form for the values that are
//! used outside the region that defines them.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::ir::{BlockId, Function, Value, Variable, Variables};
use crate::optimize::job::Job;

/// Copies any of several regions that have no block in common.
pub struct Duplicator {
    /// A region is known by its first block. Copies belong to the region of their original.
    regions: IndexVec<BlockId, Option<BlockId>>,
    escaping: FxHashMap<Value, Variable>,
    variables: Variables,
}

/// The copy of each block of a region.
pub type Copies = FxHashMap<BlockId, BlockId>;

impl Duplicator {
    /// Each region lists its blocks in dominator order, and is entered at the first only.
    pub fn new<'a>(job: &Job, regions: impl Iterator<Item = &'a [BlockId]>) -> Self {
        let function = &job.function;
        let mut this = Self {
            regions: index_vec![None; function.blocks.len()],
            escaping: FxHashMap::default(),
            variables: Variables::default(),
        };
        for blocks in regions {
            blocks.iter().for_each(|&block| this.regions[block] = Some(blocks[0]));
        }
        for &block in job.cfg.order() {
            for value in function.uses_in(block) {
                if let Some(home) = this.foreign_home(function, value, block) {
                    this.escaping.entry(value).or_insert_with(|| {
                        let variable = this.variables.declare();
                        this.variables.write(variable, home, value);
                        variable
                    });
                }
            }
        }
        this
    }

    /// The block that defines `value`, if that is in a region which `user` is not in.
    fn foreign_home(&self, function: &Function, value: Value, user: BlockId) -> Option<BlockId> {
        let region = |block| self.regions.get(block).copied().flatten();
        function
            .defining_block(value)
            .filter(|&home| region(home).is_some() && region(home) != region(user))
    }

    /// Copies a region. The copy's edges to the region's first block still lead to the original,
    /// and nothing leads to the copy yet.
    pub fn copy(&mut self, function: &mut Function, blocks: &[BlockId]) -> Copies {
        let copies: Copies = blocks.iter().map(|&block| (block, function.add_block())).collect();
        self.regions.resize(function.blocks.len(), None);
        let mut values = FxHashMap::<Value, Value>::default();
        for &block in blocks {
            let (mut original, copy) = (function.blocks[block].clone(), copies[&block]);
            self.regions[copy] = Some(blocks[0]);
            for &parameter in &original.parameters {
                self.bind(&mut values, parameter, function.add_parameter(copy), copy);
            }
            for &id in &original.instructions {
                let it = function.instructions[id].clone();
                let operands =
                    it.operands.iter().map(|old| *values.get(old).unwrap_or(old)).collect();
                let results =
                    function.append(copy, it.operation, operands, it.results.len(), it.position);
                for (old, new) in it.results.into_iter().zip(results) {
                    self.bind(&mut values, old, new, copy);
                }
            }
            original.terminator.update_operands(|old| *old = *values.get(old).unwrap_or(old));
            for edge in
                original.terminator.edges_mut().iter_mut().filter(|it| it.target != blocks[0])
            {
                edge.target = *copies.get(&edge.target).unwrap_or(&edge.target);
            }
            let copy = &mut function.blocks[copy];
            (copy.terminator, copy.position, copy.unroll) =
                (original.terminator, original.position, original.unroll);
        }
        copies
    }

    fn bind(
        &mut self,
        values: &mut FxHashMap<Value, Value>,
        old: Value,
        new: Value,
        block: BlockId,
    ) {
        values.insert(old, new);
        if let Some(&variable) = self.escaping.get(&old) {
            self.variables.write(variable, block, new);
        }
    }

    /// Makes each use outside a region read whichever copy of the value ran last.
    pub fn finish(mut self, job: &mut Job) {
        job.reanalyse();
        let function = &mut job.function;
        for &block in job.cfg.order() {
            for index in 0..function.blocks[block].instructions.len() {
                let id = function.blocks[block].instructions[index];
                let mut operands = std::mem::take(&mut function.instructions[id].operands);
                operands.iter_mut().for_each(|operand| self.repair(function, operand, block));
                function.instructions[id].operands = operands;
            }
            let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
            terminator.update_operands(|operand| self.repair(function, operand, block));
            function.blocks[block].terminator = terminator;
        }
        self.variables.resolve(function, &job.cfg);
        function.apply_replacements();
    }

    fn repair(&mut self, function: &mut Function, value: &mut Value, user: BlockId) {
        if self.foreign_home(function, *value, user).is_some()
            && let Some(&variable) = self.escaping.get(value)
        {
            *value = self.variables.read(function, variable, user);
        }
    }
}
