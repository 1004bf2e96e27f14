//! Removes the instructions and block parameters that no effect and no branch depends on.

use index_vec::{IndexVec, index_vec};

use super::job::Job;
use crate::ir::{Definition, Value};

pub fn remove(job: &mut Job) {
    let live = live_values(job);
    let function = &mut job.function;
    for &id in job.cfg.order() {
        let instructions = &function.instructions;
        function.blocks[id].instructions.retain(|&id| {
            let instruction = &instructions[id];
            instruction.results.iter().any(|&it| live[it]) || instruction.operation.has_effect()
        });
        let mut terminator = std::mem::take(&mut function.blocks[id].terminator);
        for edge in terminator.edges_mut() {
            let mut parameters = function.blocks[edge.target].parameters.iter();
            edge.arguments.retain(|_| parameters.next().is_some_and(|&parameter| live[parameter]));
        }
        function.blocks[id].terminator = terminator;
    }
    for &id in job.cfg.order() {
        function.blocks[id].parameters.retain(|&parameter| live[parameter]);
    }
}

fn live_values(job: &Job) -> IndexVec<Value, bool> {
    let function = &job.function;
    let mut live = index_vec![false; function.value_count()];
    let mut parameter_index: IndexVec<Value, u32> = index_vec![0; function.value_count()];
    let mut pending: Vec<Value> = Vec::new();
    for &id in job.cfg.order() {
        let block = &function.blocks[id];
        (0..).zip(&block.parameters).for_each(|(index, &it)| parameter_index[it] = index);
        let effects = function.body(id).filter(|instruction| instruction.operation.has_effect());
        pending.extend(effects.flat_map(|instruction| &instruction.operands));
        pending.extend(block.terminator.own_operands());
    }
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        match function.definition(value) {
            Definition::Result(id) => pending.extend(&function.instructions[id].operands),
            Definition::Parameter(block) => {
                let sources = job.cfg.predecessors(block).iter();
                let edges = sources.flat_map(|&source| function.edges_between(source, block));
                pending.extend(edges.map(|edge| edge.arguments[parameter_index[value] as usize]));
            }
            _ => {}
        }
    }
    live
}
