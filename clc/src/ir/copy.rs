//! Copying code from one function into another.

use index_vec::{IndexVec, index_vec};

use super::cfg::Cfg;
use super::function::{Definition, Function};
use super::instruction::{BlockId, Input, Value, Values};

/// Translates the values of a source function into those of the function that it is copied into.
/// Definitions must be copied before their uses.
#[derive(Debug)]
pub struct Import<'a> {
    /// The function that is being copied.
    pub source: &'a Function,
    copies: IndexVec<Value, Option<Value>>,
}

impl<'a> Import<'a> {
    /// Starts a copy, which gets slots of its own.
    pub fn new(source: &'a Function) -> Self {
        Self { source, copies: index_vec![None; source.value_count()] }
    }

    /// Notes that `copies` stand for `originals`.
    pub fn bind(&mut self, originals: &[Value], copies: &[Value]) {
        for (&original, &copy) in originals.iter().zip(copies) {
            self.copies[original] = Some(copy);
        }
    }

    /// What stands for `original` in `target`.
    pub fn value(&mut self, target: &mut Function, original: Value) -> Value {
        let original = self.source.resolve(original);
        *self.copies[original].get_or_insert_with(|| match self.source.definition(original) {
            Definition::Input(Input::Slot(slot)) => {
                let copy = target.slots.push(self.source.slots[slot]);
                target.input(Input::Slot(copy))
            }
            Definition::Parameter(_) | Definition::Result(_) => {
                unreachable!("{original} is used before it is defined")
            }
            leaf => target.leaf(leaf),
        })
    }

    /// What stands for each of `originals` in `target`.
    pub fn values(&mut self, target: &mut Function, originals: &[Value]) -> Values {
        originals.iter().map(|&original| self.value(target, original)).collect()
    }

    /// Gives `copy` the parameters and the hint of the source's block `original`.
    pub fn block_head(&mut self, target: &mut Function, original: BlockId, copy: BlockId) {
        let original = &self.source.blocks[original];
        target.blocks[copy].unroll = original.unroll;
        for &parameter in &original.parameters {
            self.copies[parameter] = Some(target.add_parameter(copy));
        }
    }
}

impl Function {
    /// Makes the noted replacements, drops whatever no reachable block holds, and numbers the rest
    /// in [`Cfg::order`].
    pub fn compact(&mut self, cfg: &Cfg) {
        let mut target = Self::default();
        let mut import = Import::new(self);
        target.instructions.reserve(self.instructions.len());
        target.blocks.resize(cfg.order().len(), Default::default());
        for (copy, &block) in target.blocks.indices().zip(cfg.order()) {
            import.block_head(&mut target, block, copy);
            for instruction in self.body(block) {
                let operands = import.values(&mut target, &instruction.operands);
                let (operation, count) = (instruction.operation, instruction.results.len());
                let results = target.append(copy, operation, operands, count, instruction.position);
                import.bind(&instruction.results, &results);
            }
            let mut terminator = self.blocks[block].terminator.clone();
            terminator.update_operands(|operand| *operand = import.value(&mut target, *operand));
            for edge in terminator.edges_mut() {
                edge.target = BlockId::new(cfg.rank(edge.target));
            }
            target.blocks[copy].terminator = terminator;
            target.blocks[copy].position = self.blocks[block].position;
        }
        *self = target;
    }
}
