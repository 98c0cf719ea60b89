//! Judges whole samples by their digests: empty ones, and those that occur twice.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::scan::{Digest, Scanned};
use super::{ARRAYS, SEEDS, TARGETS, listed};
use crate::report::words::{counted, number};
use crate::report::{Finding, Place, rules};

rules! {
    ALL_ZERO = "dataset/all-zero-sample", Warning, Dataset,
    what: "A sample's target, its climate or one of its seeds is zero everywhere.",
    why: "The array was allocated with `np.zeros`, and that sample was never filled in.";

    TARGET_IS_SEED = "dataset/target-is-a-seed", Warning, Dataset,
    what: "A sample's target is identical to one of its own seeds.",
    why: "The model learns to copy its input, and the loss looks far better than it is.";

    DUPLICATE = "dataset/duplicate-sample", Warning, Dataset,
    what: "Two samples of an archive have the same seeds, in any order, and the same target. A climate that repeats \
     is normal.",
    why: "They weigh double in training, and usually stand where other samples should be.";

    SHARED = "dataset/shared-sample", Warning, Dataset,
    what: "Two archives have a sample with the same seeds, in any order, and the same target.",
    why: "If one is for training and the other for validation, the validation loss is too good to be true.";
}

/// The digest of a whole sample, its archive, and its index there.
pub(super) type Print = (u64, u32, u64);

impl Scanned {
    fn digests(&self, sample: u64) -> impl Iterator<Item = Digest> {
        (0..self.geometry.seeds).map(move |seed| self.fields.digest(self.geometry.field(sample, seed)))
    }
}

fn sample_place(which: usize, sample: u64) -> Place {
    Place::default().pointer(format!("{}[{sample}]", ARRAYS[which]))
}

/// Checks the samples of the `archive`th archive one by one, and adds them to `prints`. Returns
/// which arrays have all-zero samples.
pub(super) fn check(
    arrays: [Option<&Scanned>; 3],
    archive: u32,
    prints: &mut Vec<Print>,
    findings: &mut Vec<Finding>,
) -> [bool; 3] {
    let Some(any) = arrays.iter().flatten().next() else { return [false; 3] };
    let zero = Digest::of_zeros(any.geometry.field_size());
    let zeros: [_; 3] = std::array::from_fn(|which| all_zero(which, arrays[which]?, zero));
    let has_zeros = zeros.each_ref().map(Option::is_some);
    findings.extend(zeros.into_iter().flatten());
    check_pairs(arrays, zero, archive, prints, findings);
    has_zeros
}

fn all_zero(which: usize, array: &Scanned, zero: Digest) -> Option<Finding> {
    let zeros = || (0..array.geometry.samples).filter(|&sample| array.digests(sample).any(|digest| digest == zero));
    let first = zeros().next()?;
    let is_partly = |sample| array.digests(sample).any(|digest| digest != zero);
    let place = |sample| match array.digests(sample).position(|digest| digest == zero).filter(|_| is_partly(sample)) {
        Some(seed) => Place::default().pointer(format!("{}[{sample},{seed}]", ARRAYS[which])),
        None => sample_place(which, sample),
    };
    let what = if is_partly(first) { "a seed".to_owned() } else { format!("`{}`", ARRAYS[which]) };
    let finding = ALL_ZERO.finding(
        format!("{what} is all zero in {}", listed("sample", zeros())),
        "look for a read that failed or a loop that ended early, and rebuild or drop those samples. If zeros are \
         meant, give `--allow dataset/all-zero-sample`.",
    );
    Some(finding.at(place(first)).times(zeros().count() as u64).also_at(zeros().skip(1).map(place)))
}

/// Checks each sample's target against its seeds.
fn check_pairs(
    arrays: [Option<&Scanned>; 3],
    zero: Digest,
    archive: u32,
    prints: &mut Vec<Print>,
    findings: &mut Vec<Finding>,
) {
    let Some((seeds, targets)) =
        arrays[SEEDS].zip(arrays[TARGETS]).filter(|(a, b)| a.geometry.samples == b.geometry.samples)
    else {
        return;
    };
    let target = |sample| targets.fields.digest(sample);
    // All-zero samples are alike too, and have been reported.
    let seed_of = |sample| seeds.digests(sample).position(|seed| seed == target(sample) && seed != zero);
    let copies = || (0..targets.geometry.samples).filter_map(|sample| Some((sample, seed_of(sample)?)));
    if let Some((first, seed)) = copies().next() {
        let finding = TARGET_IS_SEED.finding(
            format!(
                "the target is identical to one of its own seeds in {}; `targets[{first}]` equals \
                 `seeds[{first},{seed}]`",
                listed("sample", copies().map(|(sample, _)| sample))
            ),
            "draw the target from the members that were not taken as seeds.",
        );
        let others = copies().skip(1).map(|(sample, _)| sample_place(TARGETS, sample));
        findings.push(finding.at(sample_place(TARGETS, first)).times(copies().count() as u64).also_at(others));
    }
    prints.reserve(targets.geometry.samples as usize);
    for sample in 0..targets.geometry.samples {
        let fields = || seeds.digests(sample).chain([target(sample)]);
        if fields().any(|digest| digest != zero) {
            let mut hasher = DefaultHasher::new();
            // The members of an ensemble have no order, so the seeds count as a set.
            (seeds.digests(sample).fold(Digest::default(), Digest::plus), target(sample)).hash(&mut hasher);
            prints.push((hasher.finish(), archive, sample));
        }
    }
}

/// Samples of one archive that were already seen in another, or in itself.
#[derive(Default)]
struct Repeats {
    count: u64,
    /// The first few, each with the sample that it repeats.
    first: Vec<(u64, u64)>,
}

/// Finds the samples that occur twice. `paths` names the archives.
pub(super) fn check_repeats(mut prints: Vec<Print>, paths: &[String], findings: &mut Vec<Finding>) {
    prints.sort_unstable();
    let mut repeats: BTreeMap<(u32, u32), Repeats> = BTreeMap::new();
    for equal in prints.chunk_by(|a, b| a.0 == b.0).filter(|equal| equal.len() > 1) {
        let in_one_archive = equal.chunk_by(|a, b| a.1 == b.1);
        let within = in_one_archive.clone().flat_map(|own| own[1..].iter().map(|copy| (copy, &own[0])));
        let across = in_one_archive.skip(1).flatten().map(|copy| (copy, &equal[0]));
        for (copy, original) in within.chain(across) {
            let repeats = repeats.entry((copy.1, original.1)).or_default();
            repeats.count += 1;
            repeats.first.insert(repeats.first.partition_point(|it| it.0 < copy.2), (copy.2, original.2));
            repeats.first.truncate(1 + Finding::MAX_RELATED);
        }
    }
    for ((archive, other), Repeats { count, first }) in repeats {
        let ((copy, original), other_path) = (first[0], &paths[other as usize]);
        let finding = if archive == other {
            let all = if count == 1 {
                String::new()
            } else {
                format!("; {} samples in all repeat an earlier one", number(count))
            };
            DUPLICATE.finding(
                format!("sample {copy} is a duplicate of sample {original}{all}"),
                "drop the copies, and look for overlapping ranges or a file that was read twice.",
            )
        } else {
            SHARED.finding(
                format!(
                    "the archive shares {} with `{other_path}`; sample {copy} here is sample {original} \
                 there",
                    counted(count, "sample")
                ),
                "if one of the two is for validation, training data leaks into it. Split by date first, and build \
                 the samples after.",
            )
        };
        let others = first[1..].iter().map(|&(copy, _)| sample_place(SEEDS, copy));
        findings
            .push(finding.at(sample_place(SEEDS, copy)).in_file(&paths[archive as usize]).times(count).also_at(others));
    }
}
