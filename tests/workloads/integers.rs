//! References for the workloads whose results are exact.

use std::collections::VecDeque;

use sha2::{Digest, Sha256};

use crate::run::Run;

pub fn reduction(run: &Run) {
    run.expect("total", [run.before("values").into_iter().fold(0, u32::wrapping_add)]);
}

pub fn scan(run: &Run) {
    let values = run.before::<u32>("values").into_iter();
    run.expect("prefixes", values.scan(0, |sum, value| Some(std::mem::replace(sum, *sum + value))));
}

pub fn histogram(run: &Run) {
    let mut bins = [0u32; 256];
    run.before::<u8>("values").into_iter().for_each(|byte| bins[usize::from(byte)] += 1);
    run.expect("bins", bins);
}

pub fn radix_sort(run: &Run) {
    let mut keys = run.before::<u32>("keys");
    keys.sort_unstable();
    run.expect("keys", keys);
}

pub fn bfs(run: &Run) {
    let (edges, degree) = (run.before::<u32>("edges"), run.count("degree"));
    let mut distances = vec![-1i32; run.count("size")];
    let mut queue = VecDeque::from([(0, 0)]);
    while let Some((node, distance)) = queue.pop_front() {
        if distances[node] == -1 && distance <= run.count("levels") {
            distances[node] = distance as i32;
            let neighbours = &edges[node * degree..][..degree];
            queue.extend(neighbours.iter().map(|&next| (next as usize, distance + 1)));
        }
    }
    run.expect("distances", distances);
}

pub fn sha256(run: &Run) {
    let messages = run.before::<[u8; 32]>("messages").into_iter();
    run.expect("digests", messages.map(|message| <[u8; 32]>::from(Sha256::digest(message))));
}

pub fn bit_reverse(run: &Run) {
    let mut indexed = Vec::from_iter((0u32..).zip(run.before::<f32>("input")));
    indexed.sort_by_key(|(index, _)| index.reverse_bits());
    run.expect("output", indexed.into_iter().map(|(_, value)| value));
}

pub fn scatter_add(run: &Run) {
    let mut table = run.before::<u32>("table");
    for (place, weight) in run.before::<u32>("places").into_iter().zip(run.before::<u32>("weights"))
    {
        table[place as usize] += weight;
    }
    run.expect("table", table);
}
