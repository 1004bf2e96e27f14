//! Whatever is claimed of a result must hold for the result that the ISA computes.

use fastrand::Rng;

use super::{evaluate, integer_operations, word};
use crate::optimize::analysis::facts::Facts;
use crate::optimize::analysis::transfer::result_facts;

/// A random set that holds `member`.
fn set_around(random: &mut Rng, member: u32) -> Facts {
    let known = word(random);
    let bits = Facts::with_bits(!member & known, member & known);
    let [below, above] = [word(random), word(random)].map(|it| i64::from(it >> random.u32(..32)));
    let range = Facts::within((i64::from(member) - below, i64::from(member) + above));
    [Facts::constant(member), bits, range, bits.and(range), range.or(Facts::constant(known))]
        [random.usize(..5)]
}

#[test]
fn facts_of_a_result_hold_it() {
    let mut random = Rng::with_seed(1);
    for (operation, arity) in integer_operations() {
        for _ in 0..10_000 {
            let words: Vec<_> = (0..arity).map(|_| word(&mut random)).collect();
            let sets: Vec<_> = words.iter().map(|&it| set_around(&mut random, it)).collect();
            assert!(
                sets.iter().zip(&words).all(|(set, &it)| set.contains(it)),
                "{sets:x?} {words:x?}"
            );
            let claim = result_facts(operation, &sets);
            let holds = evaluate(operation, &words).is_none_or(|result| claim.contains(result));
            assert!(holds, "{operation} of {words:x?} in {sets:x?} is not in {claim:x?}");
        }
    }
}

#[test]
fn bits_and_ranges_tighten_each_other() {
    let byte = Facts::with_bits(!0xff, 0);
    assert_eq!((byte.min, byte.max), (0, 255));
    let negative = Facts::within((-8, -5));
    assert_eq!((negative.ones, negative.zeros), (!7, 4));
    assert_eq!(Facts::within((i64::from(i32::MAX), 1 << 31)), Facts::UNKNOWN);
}
