//! An independent check of scheduling and allocation, by symbolic execution.
//!
//! Each block runs twice on symbols: as its list of operations on variables, and as its final
//! clauses on registers, queues and forwarded results. The two runs must access memory with the
//! same expressions, test the same expression, and leave the same ones in the live variables.

use rustc_hash::FxHashMap;
use sim_isa::{
    AluInstruction, AluOp, Bundle, Control, LdsOp, Operand, Operation, Register, Slot, StoreTarget,
    Target, Vector, Width,
};

use super::allocate::registers::{elements, fetch_reads, store_reads};
use super::code::{Action, Code, Input, Op, Variable};
use super::flow::{BlockId, Flow};
use super::liveness::Liveness;
use super::schedule::Clauses;

/// An expression, as its index in [`Terms`].
type Term = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Expression {
    /// A literal, a constant, or what a variable holds when the block starts.
    Input(Input),
    /// A word that holds nothing of use.
    Garbage,
    Modified {
        inner: Term,
        absolute: bool,
        negate: bool,
    },
    Applied(Function, Vec<Term>),
    Word(Term, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Function {
    Alu(Operation),
    Fetch,
    Store,
}

#[derive(Default)]
struct Terms(FxHashMap<Expression, Term>);

impl Terms {
    fn of(&mut self, expression: Expression) -> Term {
        let next = self.0.len();
        *self.0.entry(expression).or_insert(next)
    }

    fn modified(&mut self, inner: Term, absolute: bool, negate: bool) -> Term {
        if absolute || negate {
            self.of(Expression::Modified { inner, absolute, negate })
        } else {
            inner
        }
    }

    /// Applies a function, notes in `effects` whatever is not pure, and gives the result words.
    fn apply(
        &mut self,
        function: Function,
        terms: Vec<Term>,
        effects: &mut Vec<Term>,
    ) -> [Term; 4] {
        match function {
            Function::Alu(Operation::Alu(AluOp::Mov)) => [terms[0]; 4],
            Function::Alu(Operation::Lds(LdsOp::ReadPair)) => {
                let read = Function::Alu(Operation::Lds(LdsOp::Read(Width::B32)));
                let [a, b] = [0, 1].map(|word| self.apply(read, vec![terms[word]], effects)[0]);
                [a, b, b, b]
            }
            _ => {
                let whole = self.of(Expression::Applied(function, terms));
                if !matches!(function, Function::Alu(Operation::Alu(_))) {
                    effects.push(whole);
                }
                std::array::from_fn(|word| self.of(Expression::Word(whole, word)))
            }
        }
    }
}

/// What a block does, as far as anything outside it can tell.
#[derive(Default, PartialEq, Eq)]
struct Behaviour {
    effects: Vec<Term>,
    predicate: Option<Term>,
    live_out: Vec<Term>,
}

/// Checks `clauses` against `code`, given the register of each variable that crosses blocks.
pub fn check(
    code: &Code,
    flow: &Flow,
    liveness: &Liveness,
    clauses: &Clauses,
    home: impl Fn(Variable) -> Register,
) -> Result<(), String> {
    let is_preloaded = |&variable: &Variable| code.preloaded.contains(&(variable, home(variable)));
    if !liveness.live_in[BlockId::new(0)].iter().all(is_preloaded) {
        return Err("a register is read before it is written".into());
    }
    for (id, block) in code.blocks.iter_enumerated() {
        let (live_in, live_out) = (&liveness.live_in[id], &liveness.live_out[id]);
        let mut needed = flow.successors[id].iter().flat_map(|&next| &liveness.live_in[next]);
        if !needed.all(|variable| live_out.binary_search(variable).is_ok()) {
            return Err(format!("{id} does not keep all that its successors need"));
        }
        let mut terms = Terms::default();
        let expected = run_ops(&block.ops, live_out, &mut terms);
        let mut machine = Machine::new(&mut terms);
        for &variable in live_in {
            let term = machine.terms.of(Expression::Input(Input::Variable(variable)));
            machine.registers.insert(home(variable), term);
        }
        clauses[id].iter().for_each(|instruction| machine.clause(&instruction.control));
        machine.done.live_out = live_out.iter().map(|&it| machine.read(Some(home(it)))).collect();
        machine.done.effects.sort_unstable();
        if machine.done != expected {
            return Err(format!("the clauses of {id} do not compute what its operations do"));
        }
    }
    Ok(())
}

fn run_ops(ops: &[Op], live_out: &[Variable], terms: &mut Terms) -> Behaviour {
    let mut done = Behaviour::default();
    let mut held = FxHashMap::<Input, Term>::default();
    let zero = terms.of(Expression::Input(Input::Literal(0)));
    for op in ops {
        let mut sources = Vec::new();
        for source in &op.sources {
            let term = *held
                .entry(source.input)
                .or_insert_with(|| terms.of(Expression::Input(source.input)));
            sources.push(terms.modified(term, source.absolute, source.negate));
        }
        let function = match (op.action, op.alu_operation()) {
            (_, Some(operation)) => Function::Alu(operation),
            (Action::Fetch(_), _) => {
                sources.resize(4, zero);
                Function::Fetch
            }
            (Action::Store(_), _) => {
                let data_words = op.data_words();
                sources.splice(data_words..data_words, vec![zero; 4 - data_words]);
                sources.resize(8, zero);
                Function::Store
            }
            _ => continue,
        };
        let words = terms.apply(function, sources, &mut done.effects);
        done.predicate = op.is_test().then_some(words[0]).or(done.predicate);
        let results = op.results.iter().zip(words);
        held.extend(results.filter_map(|(&result, word)| Some((Input::Variable(result?), word))));
    }
    let inputs = live_out.iter().map(|&variable| Input::Variable(variable));
    done.live_out = inputs
        .map(|it| held.get(&it).copied().unwrap_or_else(|| terms.of(Expression::Input(it))))
        .collect();
    done.effects.sort_unstable();
    done
}

/// One lane, running on symbols.
struct Machine<'a> {
    terms: &'a mut Terms,
    registers: FxHashMap<Register, Term>,
    previous: FxHashMap<Slot, Term>,
    queues: [Vec<Term>; 2],
    done: Behaviour,
}

impl<'a> Machine<'a> {
    fn new(terms: &'a mut Terms) -> Self {
        let (registers, previous) = Default::default();
        Self { terms, registers, previous, queues: Default::default(), done: Behaviour::default() }
    }

    fn or_garbage(&mut self, term: Option<Term>) -> Term {
        term.unwrap_or_else(|| self.terms.of(Expression::Garbage))
    }

    fn read(&mut self, register: Option<Register>) -> Term {
        match register {
            Some(register) => self.or_garbage(self.registers.get(&register).copied()),
            None => self.terms.of(Expression::Input(Input::Literal(0))),
        }
    }

    fn clause(&mut self, control: &Control) {
        self.done.predicate = None;
        let mut arriving = Vec::new();
        match control {
            Control::Alu(bundles) => bundles.iter().for_each(|bundle| self.bundle(bundle)),
            Control::Fetch(fetches) => {
                for fetch in fetches {
                    let reads = fetch_reads(fetch).into_iter();
                    self.access(Function::Fetch, reads, Some(fetch.destination), &mut arriving);
                }
            }
            Control::Store(stores) => {
                for store in stores {
                    let result = match store.target {
                        StoreTarget::Atomic(atomic) => atomic.result,
                        _ => None,
                    };
                    self.access(Function::Store, store_reads(store), result, &mut arriving);
                }
            }
            _ => {}
        }
        self.registers.extend(arriving);
        self.registers.retain(|register, _| register.index < Target::MAX_GPRS);
        self.previous.clear();
        self.done.effects.extend(self.queues.iter_mut().flat_map(|queue| queue.drain(..)));
    }

    /// A result is garbage until its clause ends.
    fn access(
        &mut self,
        function: Function,
        reads: impl Iterator<Item = Option<Register>>,
        result: Option<Vector>,
        arriving: &mut Vec<(Register, Term)>,
    ) {
        let sources = reads.map(|register| self.read(register)).collect();
        let words = self.terms.apply(function, sources, &mut self.done.effects);
        let written = result.iter().flat_map(elements).zip(words);
        for (register, word) in written.filter_map(|(register, word)| Some((register?, word))) {
            self.registers.remove(&register);
            arriving.push((register, word));
        }
    }

    fn bundle(&mut self, bundle: &Bundle) {
        let results: Vec<[Term; 4]> =
            bundle.instructions.iter().map(|it| self.execute(it)).collect();
        for (queue, terms) in
            [sim_isa::LdsQueue::A, sim_isa::LdsQueue::B].into_iter().zip(&mut self.queues)
        {
            if !terms.is_empty() && bundle.operands().any(|it| it == Operand::Pop(queue)) {
                terms.remove(0);
            }
        }
        self.previous.clear();
        for (instruction, words) in bundle.instructions.iter().zip(results) {
            if let Operation::Lds(op) = instruction.operation {
                op.pushes()
                    .iter()
                    .zip(words)
                    .for_each(|(&it, word)| self.queues[it as usize].push(word));
                continue;
            }
            self.previous.extend(instruction.result_slots().zip(words));
            let written = instruction.destinations.iter().zip(words);
            self.registers.extend(written.filter_map(|(&register, word)| Some((register?, word))));
            if instruction.sets_predicate {
                self.done.predicate = Some(words[0]);
            }
        }
    }

    fn execute(&mut self, instruction: &AluInstruction) -> [Term; 4] {
        let sources = instruction.sources.iter().map(|source| {
            let term = match source.operand {
                Operand::Register(register) => self.read(Some(register)),
                Operand::Previous(slot) => self.or_garbage(self.previous.get(&slot).copied()),
                Operand::Pop(queue) => {
                    self.or_garbage(self.queues[queue as usize].first().copied())
                }
                Operand::Literal(bits) => self.terms.of(Expression::Input(Input::Literal(bits))),
                Operand::Constant { buffer, word } => {
                    self.terms.of(Expression::Input(Input::Constant { buffer, word }))
                }
            };
            self.terms.modified(term, source.absolute, source.negate)
        });
        let sources = sources.collect();
        self.terms.apply(Function::Alu(instruction.operation), sources, &mut self.done.effects)
    }
}
