//! Runs a generated kernel by walking its tree. It shares nothing with the compiler or the
//! simulator, so it is the reference for both.

use crate::operators::ATOMICS;
use crate::syntax::{
    Counting, Expression, Function, Kind, Loop, Place, Program, Statement, Step, Variable, View,
};
use crate::types::{Lanes, Number, Type};

/// The buffers that a kernel writes, in the order of its arguments.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Output {
    pub cells: Vec<u8>,
    pub results: Vec<u8>,
    pub counters: Vec<u8>,
}

pub fn run(program: &Program) -> Output {
    let mut machine = Machine { program, counters: [0; ATOMICS.len()] };
    let (mut output, around) = (Output::default(), &program.surroundings);
    for group in 0..program.groups {
        let mut items = vec![Item(program.memory.clone()); program.group_size];
        for (local_id, item) in items.iter_mut().enumerate() {
            item.set(&around.local_id, local_id as i128);
            item.set(&around.group_id, group as i128);
            item.set(&around.global_id, (group * program.group_size + local_id) as i128);
        }
        machine.function(&program.functions[program.functions.len() - 1], &mut items);
        for item in &items {
            output.cells.extend(&item.0[around.cell.span()]);
            output.results.extend(&item.0[program.results.span()]);
        }
    }
    output.counters = machine.counters.iter().flat_map(|counter| counter.to_le_bytes()).collect();
    output
}

/// A work-item's memory.
#[derive(Clone)]
struct Item(Vec<u8>);

/// The type of the number that a variable holds, which for a pointer is its address.
fn number_in(variable: &Variable) -> Number {
    if let Type::Number(number) = variable.of { number } else { Number::UINT }
}

impl Item {
    fn read(&self, address: usize, view: &View, of: Number) -> Lanes {
        let mut lanes = Lanes::default();
        for (index, lane) in lanes[..of.lanes].iter_mut().enumerate() {
            *lane = of.read_lane(&self.0[lane_address(address, view, of, index)..]);
        }
        lanes
    }

    fn write(&mut self, address: usize, view: &View, of: Number, lanes: Lanes) {
        for (index, &lane) in lanes[..of.lanes].iter().enumerate() {
            of.write_lane(&mut self.0[lane_address(address, view, of, index)..], lane);
        }
    }

    fn get(&self, variable: &Variable) -> i128 {
        let of = number_in(variable);
        of.integer(of.read_lane(&self.0[variable.address..]))
    }

    fn set(&mut self, variable: &Variable, value: i128) {
        let of = number_in(variable);
        of.write_lane(&mut self.0[variable.address..], of.wrap(value));
    }
}

fn lane_address(address: usize, view: &View, of: Number, index: usize) -> usize {
    address + of.lane_bytes * if let View::Swizzle(lanes) = view { lanes[index] } else { index }
}

/// How a statement ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    Break,
    Continue,
    Return,
    Goto(usize),
}

struct Machine<'a> {
    program: &'a Program,
    counters: [u32; ATOMICS.len()],
}

/// Statements run on several work-items while those are in step, and on one otherwise.
impl Machine<'_> {
    fn function(&mut self, function: &Function, items: &mut [Item]) {
        for item in &mut *items {
            for variable in &function.variables {
                item.0[variable.span()].copy_from_slice(&self.program.memory[variable.span()]);
            }
        }
        self.block(&function.prologue, items);
        self.block(&function.body, items);
    }

    fn block(&mut self, statements: &[Statement], items: &mut [Item]) -> Flow {
        for statement in statements {
            let flow = match statement {
                Statement::Together(_) | Statement::Exchange { .. } => {
                    self.statement(statement, items)
                }
                _ => {
                    items.chunks_mut(1).fold(Flow::Next, |_, item| self.statement(statement, item))
                }
            };
            if flow != Flow::Next {
                return flow;
            }
        }
        Flow::Next
    }

    fn statement(&mut self, statement: &Statement, items: &mut [Item]) -> Flow {
        let item = &mut items[0];
        match statement {
            Statement::If(condition, arms) => {
                let arm = &arms[usize::from(self.integer(condition, item) == 0)];
                return self.block(arm, items);
            }
            Statement::Loop(it) => return self.counted_loop(it, items),
            Statement::Switch(selector, cases) => return self.switch(selector, cases, items),
            Statement::Labelled(parts) => return self.labelled(parts, items),
            Statement::Together(inner) => return self.statement(inner, items),
            Statement::Goto { label, fuel } if item.get(fuel) > 0 => {
                item.set(fuel, item.get(fuel) - 1);
                return Flow::Goto(*label);
            }
            Statement::Break => return Flow::Break,
            Statement::Continue => return Flow::Continue,
            Statement::Return => return Flow::Return,
            Statement::Exchange { offer, partner, into } => {
                let offers: Vec<_> =
                    items.iter_mut().map(|item| self.integer(offer, item)).collect();
                for item in items {
                    let partner = self.integer(partner, item) as usize % offers.len();
                    item.set(into, offers[partner]);
                }
            }
            _ => self.effect(statement, item),
        }
        Flow::Next
    }

    fn effect(&mut self, statement: &Statement, item: &mut Item) {
        match statement {
            Statement::Assign(place, view, value) => {
                let (address, lanes) = (self.address(place, item), self.value(value, item));
                item.write(address, view, value.of, lanes);
            }
            Statement::Copy(to, from) => {
                let (target, source) = (self.address(to, item), self.address(from, item));
                item.0.copy_within(source..source + from.of.bytes(), target);
            }
            Statement::Point(pointer, place) => {
                let address = self.address(place, item);
                item.set(pointer, address as i128);
            }
            Statement::Call(function, arguments, place) => {
                let mut values: Vec<_> = arguments.iter().map(|it| self.value(it, item)).collect();
                values.push([self.address(place, item) as u64; _]);
                self.call(*function, &values, item);
            }
            Statement::Atomic(index, value) => {
                let operands = [self.counters[*index].into(), self.integer(value, item), 0, 0];
                self.counters[*index] = (ATOMICS[*index].meaning)(Number::UINT, operands) as u32;
            }
            _ => {}
        }
    }

    fn counted_loop(&mut self, it: &Loop, items: &mut [Item]) -> Flow {
        let descends = matches!(it.counting, Counting::Down | Counting::Halving);
        let end = |machine: &mut Self, item: &mut Item, is_high: bool| {
            it.base + (machine.integer(&it.ends[usize::from(is_high)], item) & it.mask)
        };
        let mut count = end(self, &mut items[0], descends);
        let mut skips_test = it.counting == Counting::AtBottom;
        loop {
            items.iter_mut().for_each(|item| item.set(&it.counter, count));
            let bound = end(self, &mut items[0], !descends);
            let (passes, next) = match it.counting {
                Counting::Up | Counting::AtBottom => (count < bound, count + it.step),
                Counting::UpInclusive => (count <= bound, count + it.step),
                Counting::Down => (count > bound, count - it.step),
                Counting::Halving => (count > bound, count >> 1),
            };
            if !std::mem::take(&mut skips_test) && !passes {
                return Flow::Next;
            }
            match self.block(&it.body, items) {
                Flow::Next | Flow::Continue => count = next,
                Flow::Break => return Flow::Next,
                further => return further,
            }
        }
    }

    fn switch(
        &mut self,
        selector: &Expression,
        cases: &[(Option<u64>, Vec<Statement>)],
        items: &mut [Item],
    ) -> Flow {
        let selector = self.integer(selector, &mut items[0]) as u64 & 15;
        let find = |label| cases.iter().position(|case| case.0 == label);
        let first = find(Some(selector)).or_else(|| find(None)).unwrap_or(cases.len());
        let mut flows = cases[first..].iter().map(|case| self.block(&case.1, items));
        flows
            .find(|&flow| flow != Flow::Next)
            .filter(|&flow| flow != Flow::Break)
            .unwrap_or(Flow::Next)
    }

    fn labelled(&mut self, parts: &[(usize, Vec<Statement>)], items: &mut [Item]) -> Flow {
        let mut next = 0;
        while let Some((_, body)) = parts.get(next) {
            let flow = self.block(body, items);
            next = match parts.iter().position(|part| flow == Flow::Goto(part.0)) {
                Some(target) => target,
                None if flow == Flow::Next => next + 1,
                None => return flow,
            };
        }
        Flow::Next
    }

    fn call(&mut self, function: usize, arguments: &[Lanes], item: &mut Item) -> Lanes {
        let function = &self.program.functions[function];
        for (parameter, &value) in function.parameters.iter().zip(arguments) {
            item.write(parameter.address, &View::Whole, number_in(parameter), value);
        }
        self.function(function, std::slice::from_mut(item));
        let result = function.result.as_ref();
        result.map_or_else(Lanes::default, |it| item.read(it.address, &View::Whole, number_in(it)))
    }

    fn address(&mut self, place: &Place, item: &mut Item) -> usize {
        place.steps.iter().fold(place.root.address, |address, step| match step {
            Step::Field { offset, .. } => address + offset,
            Step::Element { index, length, stride } => {
                address + self.integer(index, item) as usize % length * stride
            }
            Step::Strided { index, stride } => {
                address + self.integer(index, item) as usize * stride
            }
            Step::Dereference => Number::UINT.read_lane(&item.0[address..]) as usize,
        })
    }

    fn integer(&mut self, expression: &Expression, item: &mut Item) -> i128 {
        expression.of.integer(self.value(expression, item)[0])
    }

    fn value(&mut self, expression: &Expression, item: &mut Item) -> Lanes {
        let mut operands = [Lanes::default(); 4];
        for (value, operand) in operands.iter_mut().zip(&expression.operands) {
            *value = self.value(operand, item);
        }
        match &expression.kind {
            Kind::Literal(lanes) => *lanes,
            Kind::Read(place, view) => {
                let address = self.address(place, item);
                item.read(address, view, expression.of)
            }
            Kind::Call(function) => self.call(*function, &operands, item),
            Kind::Reinterpret | Kind::Compose => {
                let mut bytes = Item(vec![0; expression.of.bytes()]);
                expression.operands.iter().zip(operands).fold(0, |address, (operand, lanes)| {
                    bytes.write(address, &View::Whole, operand.of, lanes);
                    address + operand.of.lanes * operand.of.lane_bytes
                });
                bytes.read(0, &View::Whole, expression.of)
            }
            _ => std::array::from_fn(|index| {
                let in_use = index < expression.of.lanes;
                if in_use { lane(expression, operands.each_ref().map(|it| it[index])) } else { 0 }
            }),
        }
    }
}

/// One lane of an expression that works lane by lane.
fn lane(expression: &Expression, operands: [u64; 4]) -> u64 {
    let (of, from, bits) = (expression.of, expression.operands[0].of, operands[0]);
    match expression.kind {
        Kind::Integer(operator) => {
            of.wrap((operator.meaning)(of, operands.map(|it| of.integer(it))))
        }
        Kind::Real(operator) => of.round((operator.meaning)(of, operands.map(|it| of.real(it)))),
        Kind::FloatBits => {
            if from.real(bits).abs() > 0.0 {
                bits
            } else {
                0
            }
        }
        Kind::Convert { saturates } => match (from.is_float(), of.is_float()) {
            (true, true) => of.round(from.real(bits)),
            (true, false) => of.wrap(of.saturate(from.real(bits) as i128)),
            (false, true) if of.lane_bytes == 4 => (from.integer(bits) as f32).to_bits().into(),
            (false, true) => of.round(from.integer(bits) as f64),
            (false, false) if saturates => of.wrap(of.saturate(from.integer(bits))),
            (false, false) => of.wrap(from.integer(bits)),
        },
        _ => unreachable!("{:?} does not work lane by lane", expression.kind),
    }
}
