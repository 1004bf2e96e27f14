//! What the scheduler knows about each operation and value of a block before it starts.

use sim_isa::{Operation, Unit};

use crate::backend::code::{Action, Op};
use crate::backend::dependences::{Dependences, Value};

/// The kind of clause that an operation needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Alu,
    Fetch,
    Store,
    /// None at all.
    Fence,
}

/// A unit of which a bundle has only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scarce {
    Transcendental,
    Lds,
}

#[derive(Clone, Copy, Debug)]
pub struct Prospect {
    pub kind: Kind,
    pub scarce: Option<Scarce>,
    /// How many clause changes must come before it.
    pub phase: u32,
    /// The phase of the first fetch that depends on it.
    pub deadline: u32,
    /// The bundles from it to the end of the block, along the longest path.
    pub height: u32,
}

pub struct Outlook {
    pub prospects: Vec<Prospect>,
    /// For each value, whether it is likely to outlive its clause and so need a real register.
    pub lasting: Vec<bool>,
}

impl Outlook {
    pub fn of(ops: &[Op], graph: &Dependences) -> Self {
        let mut prospects: Vec<Prospect> = ops.iter().map(prospect).collect();
        for (index, node) in graph.nodes.iter().enumerate() {
            let kind = prospects[index].kind;
            let after = node.predecessors.iter().map(|link| {
                let before = prospects[link.op as usize];
                let is_memory = matches!(before.kind, Kind::Fetch | Kind::Store);
                let ends_clause = ops[link.op as usize].action == Action::Alu(Operation::Barrier)
                    || is_memory && (link.waits || before.kind != kind);
                before.phase + u32::from(ends_clause)
            });
            prospects[index].phase = after.max().unwrap_or(0);
        }
        for (index, node) in graph.nodes.iter().enumerate().rev() {
            let mut this = prospects[index];
            let own_bundles = u32::from(this.kind == Kind::Alu);
            this.height = own_bundles;
            if this.kind == Kind::Fetch {
                this.deadline = this.phase;
            }
            for link in &node.successors {
                let after = prospects[link.op as usize];
                let apart =
                    link.waits || after.kind != Kind::Alu || this.scarce == Some(Scarce::Lds);
                this.height = this.height.max(after.height + u32::from(apart) * own_bundles);
                this.deadline = this.deadline.min(after.deadline);
            }
            prospects[index] = this;
        }
        let lasting = graph.values.iter().map(|value| is_lasting(value, &prospects)).collect();
        Self { prospects, lasting }
    }
}

fn prospect(op: &Op) -> Prospect {
    let kind = match op.action {
        Action::Alu(_) | Action::Test(_) => Kind::Alu,
        Action::Fetch(_) => Kind::Fetch,
        Action::Store(_) | Action::WaitStores => Kind::Store,
        Action::Fence => Kind::Fence,
    };
    let scarce = op.alu_operation().and_then(|operation| match operation {
        Operation::Alu(op) => {
            matches!(op.unit(), Unit::Transcendental(_)).then_some(Scarce::Transcendental)
        }
        Operation::Lds(_) | Operation::Barrier => Some(Scarce::Lds),
    });
    Prospect { kind, scarce, phase: 0, deadline: u32::MAX, height: 0 }
}

fn is_lasting(value: &Value, prospects: &[Prospect]) -> bool {
    let Some(producer) = value.producer.map(|op| prospects[op as usize]) else { return true };
    let elsewhere = |&reader: &u32| {
        let reader = prospects[reader as usize];
        reader.kind != Kind::Alu || reader.phase != producer.phase
    };
    value.is_live_out || producer.kind != Kind::Alu || value.readers.iter().any(elsewhere)
}
