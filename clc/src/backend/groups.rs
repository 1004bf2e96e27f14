//! Which variables must share a register, and which channels each may still take.
//!
//! A fetch writes one register, a store reads one, and a double's result takes the xy or zw pair.
//! Such variables form a *group*. A group keeps the set of channel permutations that are still
//! possible, so the scheduler can choose channels late and never reach a dead end.

use std::cmp::Reverse;

use arrayvec::ArrayVec;
use index_vec::IndexVec;
use sim_isa::{Channel, Register};

use super::code::{Action, Code, Input, Op, Variable, Variables};

/// A set of [`PERMUTATIONS`], one bit each.
pub type Layouts = u32;

const ANY_LAYOUT: Layouts = (1 << 24) - 1;

/// The channel of each member of a group.
const PERMUTATIONS: [[usize; 4]; 24] = {
    let mut all = [[0; 4]; 24];
    let (mut digits, mut found) = (0, 0);
    while digits < 256 {
        let [a, b, c, d] = [digits & 3, digits >> 2 & 3, digits >> 4 & 3, digits >> 6];
        if 1 << a | 1 << b | 1 << c | 1 << d == 0b1111 {
            all[found] = [a, b, c, d];
            found += 1;
        }
        digits += 1;
    }
    all
};

/// For each member and channel, the layouts that put the one in the other.
pub const WITH_CHANNEL: [[Layouts; 4]; 4] = {
    let mut table = [[0; 4]; 4];
    let mut index = 0;
    while index < 4 * 24 {
        let (layout, member) = (index / 4, index % 4);
        table[member][PERMUTATIONS[layout][member]] |= 1 << layout;
        index += 1;
    }
    table
};

/// A variable's place in its group.
#[derive(Clone, Copy, Debug)]
pub struct Membership {
    /// The variable that names the group, and whose number is the group's virtual register.
    pub leader: Variable,
    pub member: u8,
}

#[derive(Clone, Debug)]
struct Group {
    members: ArrayVec<Variable, 4>,
    layouts: Layouts,
    /// The register that it must have.
    fixed: Option<u32>,
}

impl Group {
    /// The union of two groups, if they can share a register.
    fn union(&self, second: &Self) -> Option<Self> {
        let mut members = self.members.clone();
        members.try_extend_from_slice(&second.members).ok()?;
        if self.fixed.zip(second.fixed).is_some_and(|(a, b)| a != b) {
            return None;
        }
        let suits_second = |layout: &[usize; 4]| {
            let channels = &layout[self.members.len()..members.len()];
            let with = channels.iter().zip(WITH_CHANNEL).map(|(&channel, with)| with[channel]);
            with.fold(second.layouts, |layouts, with| layouts & with) != 0
        };
        let layouts = self.layouts & layouts_where(suits_second);
        (layouts != 0).then_some(Self { members, layouts, fixed: self.fixed.or(second.fixed) })
    }
}

/// Choices of channels that were taken back.
pub struct Choices(Vec<(Variable, Layouts)>);

#[derive(Debug)]
pub struct Groups {
    memberships: IndexVec<Variable, Membership>,
    /// By leader.
    groups: IndexVec<Variable, Group>,
    /// The earlier layouts of each group that was narrowed since the last [`Self::commit`].
    history: Vec<(Variable, Layouts)>,
}

impl Groups {
    /// Groups the variables of `code`, adding copies where one would have to be in two groups.
    pub fn form(code: &mut Code) -> Self {
        let mut groups =
            Self { memberships: IndexVec::new(), groups: IndexVec::new(), history: Vec::new() };
        groups.cover(&code.variables);
        groups.fix_preloaded(&code.preloaded);
        for id in code.hottest_first() {
            let ops = std::mem::take(&mut code.blocks[id].ops);
            let mut former = Former {
                groups: &mut groups,
                variables: &mut code.variables,
                ops: Vec::with_capacity(ops.len()),
            };
            ops.into_iter().for_each(|op| former.add(op));
            code.blocks[id].ops = former.ops;
        }
        groups.commit();
        groups
    }

    pub fn membership(&self, variable: Variable) -> Membership {
        self.memberships[variable]
    }

    pub fn layouts(&self, leader: Variable) -> Layouts {
        self.groups[leader].layouts
    }

    pub fn fixed_register(&self, leader: Variable) -> Option<u32> {
        self.groups[leader].fixed
    }

    /// The channels that a variable may still take.
    pub fn channels(&self, variable: Variable) -> impl Iterator<Item = Channel> + use<> {
        let Membership { leader, member } = self.memberships[variable];
        let (layouts, with) = (self.groups[leader].layouts, WITH_CHANNEL[usize::from(member)]);
        Channel::ALL.into_iter().filter(move |&channel| layouts & with[channel as usize] != 0)
    }

    /// The virtual register of a variable whose channel is settled.
    pub fn register(&self, variable: Variable) -> Register {
        let Membership { leader, member } = self.memberships[variable];
        let layout = PERMUTATIONS[self.groups[leader].layouts.trailing_zeros() as usize];
        Register::new(leader.raw(), Channel::ALL[layout[usize::from(member)]])
    }

    /// Gives a variable one of its [`Self::channels`].
    pub fn settle(&mut self, variable: Variable, channel: Channel) {
        let settled = self.restrict(variable, &[channel]);
        debug_assert!(settled);
    }

    /// Takes back the choices made since the last [`Self::commit`].
    pub fn undo(&mut self) -> Choices {
        let mut history = std::mem::take(&mut self.history);
        for (leader, layouts) in history.iter_mut().rev() {
            std::mem::swap(&mut self.groups[*leader].layouts, layouts);
        }
        Choices(history)
    }

    pub fn redo(&mut self, choices: Choices) {
        choices.0.into_iter().for_each(|(leader, layouts)| self.groups[leader].layouts = layouts);
    }

    pub fn commit(&mut self) {
        self.history.clear();
    }

    /// Confines a variable to some channels, if that is possible.
    fn restrict(&mut self, variable: Variable, channels: &[Channel]) -> bool {
        let Membership { leader, member } = self.memberships[variable];
        let with = WITH_CHANNEL[usize::from(member)];
        let allowed = channels.iter().fold(0, |layouts, &it| layouts | with[it as usize]);
        let layouts = &mut self.groups[leader].layouts;
        let possible = *layouts & allowed != 0;
        if possible {
            self.history.push((leader, *layouts));
            *layouts &= allowed;
        }
        possible
    }

    /// Gives each new variable a group of its own.
    fn cover(&mut self, variables: &Variables) {
        for leader in (self.groups.len()..variables.count).map(Variable::new) {
            let members = [leader].into_iter().collect();
            self.groups.push(Group { members, layouts: ANY_LAYOUT, fixed: None });
            self.memberships.push(Membership { leader, member: 0 });
        }
    }

    fn fix_preloaded(&mut self, preloaded: &[(Variable, Register)]) {
        for &(variable, register) in preloaded {
            self.settle(variable, register.channel);
            self.groups[variable].fixed = Some(register.index);
            let first = preloaded.iter().find(|(_, other)| other.index == register.index);
            if let Some(&(leader, _)) = first.filter(|&&(leader, _)| leader != variable)
                && let Some(union) = self.groups[leader].union(&self.groups[variable])
            {
                self.install(union);
            }
        }
    }

    fn install(&mut self, group: Group) {
        let Some(&leader) = group.members.first() else { return };
        for (member, &variable) in (0..).zip(&group.members) {
            self.memberships[variable] = Membership { leader, member };
        }
        self.groups[leader] = group;
    }

    /// Puts two variables in an xy or zw pair, if that is possible.
    fn pair(&mut self, low: Variable, high: Variable) -> bool {
        let [first, second] = [low, high].map(|variable| self.memberships[variable].leader);
        let group = match first == second {
            true => Some(self.groups[first].clone()),
            false => self.groups[first].union(&self.groups[second]),
        };
        let Some(mut group) = group else { return false };
        let [low, high] =
            [low, high].map(|it| group.members.iter().take_while(|&&other| other != it).count());
        group.layouts &= layouts_where(|it| it[low] % 2 == 0 && it[high] == it[low] + 1);
        let possible = group.layouts != 0;
        if possible {
            self.install(group);
        }
        possible
    }

    /// Puts as many of the distinct `words` as it can in one group, and a fresh variable in place
    /// of each of the others. Gives the variable that stands for each word.
    fn gather(&mut self, words: &[Input], variables: &mut Variables) -> ArrayVec<Variable, 4> {
        let leader_of = |word: &Input| match *word {
            Input::Variable(variable) => Some(self.memberships[variable].leader),
            _ => None,
        };
        let covered = |leader| words.iter().filter(|word| leader_of(word) == Some(leader)).count();
        let mut leaders: ArrayVec<Variable, 4> = words.iter().filter_map(leader_of).collect();
        leaders.sort_by_key(|&leader| (Reverse(covered(leader)), leader));
        let mut group = Group { members: ArrayVec::new(), layouts: ANY_LAYOUT, fixed: None };
        let mut spare = 4 - words.len();
        for leader in leaders {
            let strangers = self.groups[leader].members.len() - covered(leader);
            if strangers <= spare
                && !group.members.contains(&leader)
                && let Some(union) = group.union(&self.groups[leader])
            {
                group = union;
                spare -= strangers;
            }
        }
        let stand_ins = words.iter().map(|&word| match word {
            Input::Variable(variable) if group.members.contains(&variable) => variable,
            _ => {
                group.members.push(variables.fresh());
                group.members[group.members.len() - 1]
            }
        });
        let stand_ins = stand_ins.collect();
        self.cover(variables);
        self.install(group);
        stand_ins
    }
}

fn layouts_where(test: impl Fn(&[usize; 4]) -> bool) -> Layouts {
    PERMUTATIONS.iter().rev().fold(0, |layouts, layout| layouts << 1 | Layouts::from(test(layout)))
}

/// Rebuilds one block with the copies that grouping needs.
struct Former<'a> {
    groups: &'a mut Groups,
    variables: &'a mut Variables,
    ops: Vec<Op>,
}

impl Former<'_> {
    fn add(&mut self, mut op: Op) {
        let results: ArrayVec<Variable, 4> = op.writes().collect();
        let stand_ins = if matches!(op.action, Action::Fetch(_) | Action::Store(_)) {
            let data_words = op.data_words();
            self.gather_sources(&mut op, 0..data_words);
            let place = data_words..op.sources.len();
            self.gather_sources(&mut op, place);
            let words: ArrayVec<Input, 4> = op.writes().map(Input::Variable).collect();
            self.groups.gather(&words, self.variables)
        } else {
            self.separate_halves(&mut op);
            self.pair_results(&op, &results)
        };
        let position = op.position;
        op.results.iter_mut().flatten().zip(&stand_ins).for_each(|(result, &new)| *result = new);
        self.ops.push(op);
        for (result, stand_in) in results.into_iter().zip(stand_ins).filter(|(a, b)| a != b) {
            self.ops.push(Op::copy(result, stand_in.into(), position));
        }
    }

    fn fresh(&mut self) -> Variable {
        let variable = self.variables.fresh();
        self.groups.cover(self.variables);
        variable
    }

    fn gather_sources(&mut self, op: &mut Op, range: std::ops::Range<usize>) {
        let sources = &mut op.sources[range];
        let mut words = ArrayVec::<Input, 4>::new();
        for source in sources.iter().filter(|source| source.input != Input::Literal(0)) {
            if !words.contains(&source.input) {
                words.push(source.input);
            }
        }
        if let [] | [Input::Variable(_)] = words[..] {
            return;
        }
        for (&word, stand_in) in words.iter().zip(self.groups.gather(&words, self.variables)) {
            if word != Input::Variable(stand_in) {
                self.ops.push(Op::copy(stand_in, word.into(), op.position));
                let same = sources.iter_mut().filter(|source| source.input == word);
                same.for_each(|source| *source = stand_in.into());
            }
        }
    }

    /// Two slots read the sources of an operation on doubles. They never compete for a read port
    /// if low words are in x or z and high words in y or w.
    fn separate_halves(&mut self, op: &mut Op) {
        const HALVES: [[Channel; 2]; 2] = [[Channel::X, Channel::Z], [Channel::Y, Channel::W]];
        if op.sources.len() <= 3 {
            return;
        }
        for (source, channels) in op.sources.iter_mut().zip(HALVES.iter().cycle()) {
            if let Some(variable) = source.variable()
                && !self.groups.restrict(variable, channels)
            {
                let copy = self.fresh();
                self.groups.restrict(copy, channels);
                self.ops.push(Op::copy(copy, variable.into(), op.position));
                source.input = Input::Variable(copy);
            }
        }
    }

    fn pair_results(&mut self, op: &Op, results: &[Variable]) -> ArrayVec<Variable, 4> {
        let is_double = op.alu_operation().is_some_and(|it| it.result_words() == 2);
        if is_double && !self.groups.pair(results[0], results[1]) {
            let [low, high] = [self.fresh(), self.fresh()];
            self.groups.pair(low, high);
            return [low, high].into_iter().collect();
        }
        results.iter().copied().collect()
    }
}
